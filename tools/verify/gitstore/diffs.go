package gitstore

import (
	"context"
	"regexp"
	"strconv"
	"strings"

	"github.com/clawcrew/clawcrew/core/changeset"
)

// maxHunks is how many bytes of a change's patch are read for its hunks.
const maxHunks = 32 << 20

// Diffs lists what a change does to each file, with its lines. Unlike Edits, it follows a file that was renamed.
func (s Store) Diffs(ctx context.Context, from, to Tree) (diffs []changeset.Diff, err error) {
	defer explain(&err, "read the lines of a change")
	fields, err := s.git().list(ctx, diffTree(from, to, "--find-renames", "--raw", "--numstat", "-z")...)
	if err != nil {
		return nil, err
	}
	hunks, err := s.hunksByBlobs(ctx, from, to)
	if err != nil {
		return nil, err
	}
	// First come the fields of each file's delta, and then those of each file's counts.
	var deltas []delta
	for len(fields) >= 2 && strings.HasPrefix(fields[0], ":") {
		d := parseDeltas(fields[:2])[0]
		diff := changeset.Diff{Same: d.was == d.now, Hunks: hunks[d.was.id+".."+d.now.id]}
		isRename := strings.Contains(fields[0], " R")
		fields = fields[2:]
		if d.was.exists() {
			diff.Was = d.path
		}
		if d.now.exists() {
			diff.Now = d.path
		}
		if isRename {
			diff.Now = fields[0]
			fields = fields[1:]
		}
		deltas = append(deltas, d)
		diffs = append(diffs, diff)
	}
	sizes, err := s.blobSizes(ctx, deltas)
	if err != nil {
		return nil, err
	}
	for i := range diffs {
		counted := newEdit(deltas[i], fields[0], sizes)
		diffs[i].Added = counted.Added
		diffs[i].Removed = counted.Removed
		diffs[i].Smaller = counted.Shorter && counted.Removed == 0
		fields = fields[1:]
		if diffs[i].Renamed() { // Both of its paths follow.
			fields = fields[2:]
		}
	}
	return diffs, nil
}

var (
	blobsLine = regexp.MustCompile(`^index (\w+\.\.\w+)`)
	hunkLine  = regexp.MustCompile(`^@@ -\S+ \+(\d+)`)
)

// hunksByBlobs returns each file's hunks under "WAS..NOW", the ids of its content. Those need no unquoting, as its
// paths would. It returns none for a patch that is too large.
func (s Store) hunksByBlobs(ctx context.Context, from, to Tree) (map[string][]changeset.Hunk, error) {
	options := []string{
		"--find-renames",
		"--patch",
		"--unified=0",
		"--inter-hunk-context=0",
		"--full-index",
		"--no-color",
	}
	patch, size, err := s.git().read(ctx, maxHunks, diffTree(from, to, options...)...)
	if err != nil || size > maxHunks {
		return nil, err
	}
	all := map[string][]changeset.Hunk{}
	for file := range strings.SplitSeq(patch, "\ndiff --git ") {
		blobs, hunks := parseHunks(file)
		all[blobs] = hunks
	}
	return all, nil
}

// parseHunks reads one file's part of a patch that has no context.
func parseHunks(part string) (blobs string, hunks []changeset.Hunk) {
	for line := range strings.SplitSeq(part, "\n") {
		if found := hunkLine.FindStringSubmatch(line); found != nil {
			start, _ := strconv.Atoi(found[1])
			hunks = append(hunks, changeset.Hunk{Start: start})
			continue
		}
		if hunks == nil {
			if found := blobsLine.FindStringSubmatch(line); found != nil {
				blobs = found[1]
			}
			continue
		}
		last := &hunks[len(hunks)-1]
		if removed, ok := strings.CutPrefix(line, "-"); ok {
			last.Removed = append(last.Removed, removed)
		}
		if added, ok := strings.CutPrefix(line, "+"); ok {
			last.Added = append(last.Added, added)
		}
	}
	return blobs, hunks
}
