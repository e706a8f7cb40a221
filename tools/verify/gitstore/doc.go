// Package gitstore is the only package that runs git. It reads a person's repository into a store of
// our own, gives each piece of work a clone, and finds a change as the difference between that clone's
// files and a base that it has recorded.
//
// It has four types, each a plain value that builds on the one before:
//
//   - A [Repository] is the person's own.
//   - A [Store] holds our copy of its objects. It compares and merges them, and makes clean copies.
//   - A [Line] is a branch that is fetched into the store, and that work lands on.
//   - A [Work] is one change on its way to a line. It has an id, a folder and a branch.
//
// A [Range] is a change that is already in the person's repository. [Store.Take] reads one, and writes nothing there.
//
// In the person's repository it writes only a line's branch, that branch's checkout, and a work's branch.
// It reads nothing from the .git of a work's folder, which belongs to whoever works there.
//
// A failure that a person can mend is a [*Trouble].
package gitstore
