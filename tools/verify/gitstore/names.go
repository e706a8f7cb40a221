package gitstore

// Commit is the id of a commit. The empty value means that there is none.
type Commit string

// Tree is the id of a tree. Inside this package it may also be a revision that git reads as one; see [Commit.Tree].
type Tree string

// Branch is the name of a branch, without refs/heads/.
type Branch string

// Tree names a commit's tree without asking git. Pass the result to a method that reads a tree,
// but do not store or compare it: Store.TreeOf returns the tree's id.
func (c Commit) Tree() Tree { return Tree(c + "^{tree}") }

func (b Branch) ref() string { return "refs/heads/" + string(b) }
