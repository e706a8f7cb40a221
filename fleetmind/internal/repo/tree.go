package repo

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/clawcrew/clawcrew/core/proof"
)

// The modes of git's entries, besides those of plain files.
const (
	modeAbsent = "000000"
	modeLink   = "120000"
	modeModule = "160000"
)

// entry is what a tree has at a path.
type entry struct{ mode, id string }

func (e entry) exists() bool  { return e.mode != modeAbsent }
func (e entry) regular() bool { return strings.HasPrefix(e.mode, "100") }

// at returns the entry as update-index takes it. One that does not exist removes the path.
func (e entry) at(path string) string { return e.mode + " " + e.id + "\t" + path }

// delta is one path at which two trees differ. A renamed file is one gone and one new.
type delta struct {
	path     string
	was, now entry
}

// parseDeltas reads what git's diffs print with --raw and -z: two fields for each path.
func parseDeltas(fields []string) (deltas []delta) {
	for ; len(fields) >= 2; fields = fields[2:] {
		if raw := strings.Fields(strings.TrimPrefix(fields[0], ":")); len(raw) == 5 {
			deltas = append(deltas, delta{fields[1], entry{raw[0], raw[2]}, entry{raw[1], raw[3]}})
		}
	}
	return deltas
}

func diffTree(options ...string) []string {
	return append([]string{"diff-tree", "-r", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none"}, options...)
}

func (c command) deltas(ctx context.Context, from, to string, options ...string) ([]delta, error) {
	fields, err := c.list(ctx, diffTree(append(options, "--no-renames", "--raw", "-z", from, to)...)...)
	return parseDeltas(fields), err
}

// withIndex gives a command an index of its own that holds a tree, until done is called.
func (r Repo) withIndex(
	ctx context.Context,
	git command,
	tree string,
) (indexed command, index string, done func(), err error) {
	dir, done, err := r.scratch()
	if err != nil {
		return git, "", nil, err
	}
	index = filepath.Join(dir, "index")
	indexed = git.withEnv("GIT_INDEX_FILE=" + index)
	if err := indexed.do(ctx, "read-tree", cmp.Or(tree, "--empty")); err != nil {
		done()
		return git, "", nil, err
	}
	return indexed, index, done, nil
}

func (c command) setEntries(ctx context.Context, entries []string) error {
	if len(entries) == 0 {
		return nil
	}
	return c.withList(entries).do(ctx, "update-index", "--add", "--replace", "-z", "--index-info")
}

// edit returns a tree with some entries replaced.
func (r Repo) edit(ctx context.Context, tree string, entries []string) (string, error) {
	if len(entries) == 0 {
		return tree, nil
	}
	git, _, done, err := r.withIndex(ctx, r.store(), tree)
	if err != nil {
		return "", err
	}
	defer done()
	if err := git.setEntries(ctx, entries); err != nil {
		return "", err
	}
	return git.run(ctx, "write-tree")
}

// undo returns a tree with some of its differences from another undone.
func (r Repo) undo(ctx context.Context, tree string, deltas []delta) (string, error) {
	var entries []string
	for _, d := range deltas {
		entries = append(entries, d.was.at(d.path))
	}
	return r.edit(ctx, tree, entries)
}

// TreeOf returns the tree of a commit.
func (r Repo) TreeOf(ctx context.Context, commit string) (string, error) {
	return r.store().run(ctx, "rev-parse", "--verify", commit+"^{tree}")
}

// Edit is what a change does to one file.
type Edit struct {
	proof.File
	// New, Gone and Link say what it has become, and Shorter that it has lost lines or, if it is binary, bytes.
	New, Gone, Link, Shorter bool

	delta
	sizeWas, sizeNow int64
}

// Edits lists the files that differ between two trees. A renamed file is one gone and one new.
func (r Repo) Edits(ctx context.Context, from, to string) ([]Edit, error) {
	fields, err := r.store().list(ctx, diffTree("--no-renames", "--raw", "--numstat", "-z", from, to)...)
	n := len(fields) / 3 // First come two fields for each file, and then one with its counts.
	if err != nil || n == 0 {
		return nil, err
	}
	deltas := parseDeltas(fields[:2*n])
	var ids strings.Builder
	for _, d := range deltas {
		fmt.Fprintf(&ids, "%s\n%s\n", d.was.id, d.now.id)
	}
	out, err := r.store().withInput(ids.String()).run(ctx, "cat-file", "--batch-check=%(objectsize)")
	if err != nil {
		return nil, err
	}
	sizes, edits := strings.Split(out, "\n"), make([]Edit, n)
	for i, d := range deltas {
		counts := strings.SplitN(fields[2*n+i], "\t", 3)
		e := Edit{delta: d, New: !d.was.exists(), Gone: !d.now.exists(), Link: d.now.mode == modeLink}
		e.Path = d.path
		e.Added, _ = strconv.Atoi(counts[0]) // A binary file has dashes.
		e.Removed, _ = strconv.Atoi(counts[1])
		e.sizeWas, _ = strconv.ParseInt(sizes[2*i], 10, 64) // What does not exist has words.
		e.sizeNow, _ = strconv.ParseInt(sizes[2*i+1], 10, 64)
		e.Shorter = e.Removed > e.Added || counts[0] == "-" && e.sizeNow < e.sizeWas
		edits[i] = e
	}
	return edits, nil
}

// Without returns a tree with some of its edits undone.
func (r Repo) Without(ctx context.Context, tree string, edits []Edit) (string, error) {
	var deltas []delta
	for _, e := range edits {
		deltas = append(deltas, e.delta)
	}
	return r.undo(ctx, tree, deltas)
}

// Merge applies the difference between base and commit to tip, whatever their ancestry.
// The tree has markers in the files that conflict, with tip's side first.
func (r Repo) Merge(ctx context.Context, base, commit, tip string) (tree string, conflicts []string, err error) {
	if base == tip {
		tree, err = r.TreeOf(ctx, commit)
		return tree, nil, err
	}
	// Before git 2.40 merge-tree takes no base. So both sides are put on a commit that has the base's tree, and no history.
	var sides [3]string
	for i, side := range []string{base, tip, commit} {
		if sides[i], err = r.note(ctx, side+"^{tree}", strings.Fields(sides[0])...); err != nil {
			return "", nil, err
		}
	}
	return r.mergeCommits(ctx, sides[1], sides[2])
}

// mergeCommits merges two commits from where their histories part.
func (r Repo) mergeCommits(ctx context.Context, ours, theirs string) (tree string, conflicts []string, err error) {
	git := r.store().
		withEnv("GIT_WORK_TREE=" + r.Dir)
		// It only reads .gitattributes there, for the likes of merge=union.
	git.dir = r.Dir
	fields, err := git.list(ctx, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs)
	switch {
	case len(fields) > 0 && err == nil:
		return fields[0], nil, nil
	case len(fields) == 1 && answeredNo(err):
		return fields[0], []string{"a renamed folder"}, nil
	case len(fields) > 1 && answeredNo(err):
		return fields[0], slices.Compact(fields[1:]), nil
	}
	return "", nil, err
}

// entriesOf lists what ls-tree prints for some options, by path.
func (r Repo) entriesOf(ctx context.Context, tree string, options ...string) (map[string]entry, error) {
	lines, err := r.store().list(ctx, append(append([]string{"ls-tree", "-r", "-z"}, options...), tree)...)
	entries := map[string]entry{}
	for _, line := range lines {
		about, path, _ := strings.Cut(line, "\t")
		if words := strings.Fields(about); len(words) == 3 {
			entries[path] = entry{words[0], words[2]}
		}
	}
	return entries, err
}

// Files returns the paths of a tree's files.
func (r Repo) Files(ctx context.Context, tree string) (map[string]bool, error) {
	entries, err := r.entriesOf(ctx, tree)
	files := map[string]bool{}
	for path := range entries {
		files[path] = true
	}
	return files, err
}

// Links lists the symbolic links of a tree.
func (r Repo) Links(ctx context.Context, tree string) (paths []string, err error) {
	entries, err := r.entriesOf(ctx, tree)
	for path, e := range entries {
		if e.mode == modeLink {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths, err
}

// File returns the start of a file as a commit has it, or "" if it has none.
func (r Repo) File(ctx context.Context, commit, path string, limit int) string {
	text, _, _ := r.store().read(ctx, limit, "cat-file", "blob", commit+":"+path)
	return strings.ToValidUTF8(text, "")
}
