//go:build unix

package gitstore

import "golang.org/x/sys/unix"

// mayWriteIn reports whether this process may list, add and remove the files of a folder.
func mayWriteIn(folder string) bool { return unix.Access(folder, unix.R_OK|unix.W_OK|unix.X_OK) == nil }
