//go:build !unix

package gitstore

// mayWriteIn has no way to ask here. The landing finds out by trying, and then takes back what it wrote.
func mayWriteIn(string) bool { return true }
