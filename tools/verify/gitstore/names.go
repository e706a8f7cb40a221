package gitstore

// Commit is the id of a commit. The empty value means that there is none.
type Commit string

// Tree is the id of a tree, or a name for one that [Commit.Tree] has made.
type Tree string

// Branch is the name of a branch, without refs/heads/.
type Branch string

// Tree names a commit's tree without asking git. Pass the result to a method that reads a tree,
// but do not store or compare it: [Store.TreeOf] returns the tree's id.
func (c Commit) Tree() Tree {
	if c == "" {
		return ""
	}
	return Tree(c + "^{tree}")
}

// Parent names a commit's first parent without asking git. Do not store or compare it either.
func (c Commit) Parent() Commit { return c + "^" }

// excluded names a commit so that a list of revisions leaves out its history.
func (c Commit) excluded() string { return "^" + string(c) }

// at names what a tree has at a path.
func (t Tree) at(path string) string { return string(t) + ":" + path }

func (b Branch) ref() string { return "refs/heads/" + string(b) }
