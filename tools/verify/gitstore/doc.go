// Package gitstore is the only package that runs git. It reads a person's repository into a store of
// our own, gives each piece of work a clone, and finds a change as the difference between that clone's
// files and a base that it has recorded.
package gitstore
