package gitstore

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// delta is one path at which two trees differ. A renamed file is one gone and one new.
type delta struct {
	path     string
	was, now entry
}

// undone returns the line by which update-index gives the path its earlier entry.
func (d delta) undone() string { return d.was.at(d.path) }

// parseDeltas reads what git's diffs print with --raw and -z.
// Each delta has two fields: ":MODE MODE ID ID STATUS", and then the path.
func parseDeltas(fields []string) []delta {
	var deltas []delta
	for ; len(fields) >= 2; fields = fields[2:] {
		raw := strings.Fields(strings.TrimPrefix(fields[0], ":"))
		if len(raw) != 5 {
			continue
		}
		was := entry{mode: raw[0], id: raw[2]}
		now := entry{mode: raw[1], id: raw[3]}
		deltas = append(deltas, delta{path: fields[1], was: was, now: now})
	}
	return deltas
}

// diffTree returns the arguments that compare two trees, and run no program that a config names.
func diffTree(from, to Tree, options ...string) []string {
	exact := []string{"diff-tree", "-r", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none"}
	return slices.Concat(exact, options, []string{string(from), string(to)})
}

func (c command) deltas(ctx context.Context, from, to Tree, options ...string) ([]delta, error) {
	options = append(options, "--no-renames", "--raw", "-z")
	fields, err := c.list(ctx, diffTree(from, to, options...)...)
	if err != nil {
		return nil, err
	}
	return parseDeltas(fields), nil
}

// sameFiles reports whether two trees are equal.
func (s Store) sameFiles(ctx context.Context, a, b Tree) (bool, error) {
	deltas, err := s.git().deltas(ctx, a, b)
	if err != nil {
		return false, err
	}
	return len(deltas) == 0, nil
}

// Edit is what a change does to one file.
type Edit struct {
	Path string
	// Added and Removed count lines. Both are 0 for a binary file.
	Added, Removed int
	// New, Gone and Link say what the file has become.
	New, Gone, Link bool
	// Shorter says that the file has lost lines or, if it is binary, bytes.
	Shorter bool

	delta            delta
	sizeWas, sizeNow int64
}

// Edits lists the files that differ between two trees. A renamed file is one gone and one new.
func (s Store) Edits(ctx context.Context, from, to Tree) (edits []Edit, err error) {
	defer explain(&err, "list the edits of a change")
	fields, err := s.git().list(ctx, diffTree(from, to, "--no-renames", "--raw", "--numstat", "-z")...)
	if err != nil || len(fields) == 0 {
		return nil, err
	}
	// First come two fields for each file's delta, and then one field for each file's counts.
	files := len(fields) / 3
	deltas := parseDeltas(fields[:2*files])
	counts := fields[2*files:]
	sizes, err := s.blobSizes(ctx, deltas)
	if err != nil {
		return nil, err
	}
	for i, d := range deltas {
		edits = append(edits, newEdit(d, counts[i], sizes))
	}
	return edits, nil
}

// newEdit takes a line of --numstat: the added lines, the removed lines and the path, with tabs between.
func newEdit(d delta, numstat string, sizes map[string]int64) Edit {
	edit := Edit{
		Path:    d.path,
		New:     !d.was.exists(),
		Gone:    !d.now.exists(),
		Link:    d.now.mode == modeLink,
		delta:   d,
		sizeWas: sizes[d.was.id],
		sizeNow: sizes[d.now.id],
	}
	counts := strings.SplitN(numstat, "\t", 3)
	if counts[0] == "-" { // The file is binary.
		edit.Shorter = edit.sizeNow < edit.sizeWas
		return edit
	}
	edit.Added, _ = strconv.Atoi(counts[0])
	edit.Removed, _ = strconv.Atoi(counts[1])
	edit.Shorter = edit.Removed > edit.Added
	return edit
}

// blobSizes returns the size of each object that some deltas name, by its id. What does not exist has size 0.
func (s Store) blobSizes(ctx context.Context, deltas []delta) (map[string]int64, error) {
	var ids strings.Builder
	for _, d := range deltas {
		fmt.Fprintf(&ids, "%s\n%s\n", d.was.id, d.now.id)
	}
	out, err := s.git().withInput(ids.String()).run(ctx, "cat-file", "--batch-check=%(objectname) %(objectsize)")
	if err != nil {
		return nil, err
	}
	sizes := map[string]int64{}
	for line := range strings.SplitSeq(out, "\n") {
		id, size, _ := strings.Cut(line, " ")
		sizes[id], _ = strconv.ParseInt(size, 10, 64)
	}
	return sizes, nil
}

// Without returns a tree with some of its edits undone.
func (s Store) Without(ctx context.Context, tree Tree, edits []Edit) (rest Tree, err error) {
	defer explain(&err, "take edits out of a change")
	var lines []string
	for _, edit := range edits {
		lines = append(lines, edit.delta.undone())
	}
	return s.editTree(ctx, tree, lines)
}
