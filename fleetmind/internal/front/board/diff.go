package board

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/url"
	"slices"
	"sync"

	"github.com/clawcrew/clawcrew/core/patch"
	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// A page has the lines of the small files, until it is full. The others are folded, and each is read when it is opened.
const (
	smallFileBytes = 16 << 10
	fullPageBytes  = 128 << 10
	maxFiles       = 1000
)

// Diffs prints the changes of tasks as git patches, or says why there is none to show.
type Diffs interface {
	PrintShipped(ctx context.Context, t *task.Task, w io.Writer) error
	// PrintSinceRework prints what has changed since the ship that was last sent back.
	// It reports whether the earlier side has the markers of a merge conflict.
	PrintSinceRework(ctx context.Context, t *task.Task, w io.Writer) (conflicted bool, err error)
}

// diffKind is one of the two diffs that a task's page may have.
type diffKind string

const (
	wholeChange diffKind = "diff"
	sinceRework diffKind = "since"
)

// diff is a change, laid out for reading. It is shared, and never changed.
type diff struct {
	Kind diffKind
	// Key stands for all that the diff was made from.
	Key, TaskID string
	// Files are the first of FileCount, with the flagged ones first.
	Files                     []file
	FileCount, Added, Removed int
	Conflicted                bool
	Problem                   error
}

type file struct {
	patch.File
	// ID follows from the path alone, so that a file stays folded or open wherever it comes to stand.
	ID    string
	Flags []string
	// Source is the URL of the lines of a folded file.
	Source string
	Large  bool
}

// Find returns the ID of the file that a flag names, or "" if it names none.
func (d *diff) Find(flag proof.Flag) string {
	if i := slices.IndexFunc(d.Files, func(f file) bool { return isAbout(flag, &f.File) }); i >= 0 {
		return d.Files[i].ID
	}
	return ""
}

// isAbout reports whether a flag is about a file. A record may hold its path cut short.
func isAbout(flag proof.Flag, f *patch.File) bool {
	paths := []string{f.Path, f.From}
	asRecorded := proof.FewPaths(paths)
	return flag.Path != "" && (slices.Contains(paths, flag.Path) || slices.Contains(asRecorded, flag.Path))
}

func flagsOf(t *task.Task, f *patch.File) (reasons []string) {
	for _, flag := range t.Evidence().Proof.Flags {
		if isAbout(flag, f) && !slices.Contains(reasons, flag.Reason) {
			reasons = append(reasons, flag.Reason)
		}
	}
	return reasons
}

func digest(values ...any) string { return fmt.Sprintf("%.8x", sha256.Sum256(text.JSON(values, ""))) }

func (b *board) diffKey(kind diffKind, t *task.Task) string {
	evidence := t.Evidence()
	repository := b.ledger.Team.Projects[t.Project].Repo
	return digest(kind, t.ID, evidence.Content, evidence.Proof, t.Previous, repository)
}

// parse has git print a diff into a parser, and reports whether its earlier side has a conflict's markers.
func (b *board) parse(ctx context.Context, kind diffKind, t *task.Task, into *patch.Parser) (bool, error) {
	defer into.Flush()
	if kind == sinceRework {
		return b.Diffs.PrintSinceRework(ctx, t, into)
	}
	return false, b.Diffs.PrintShipped(ctx, t, into)
}

// diff returns a diff of a task that has a proof.
func (b *board) diff(ctx context.Context, kind diffKind, t *task.Task) *diff {
	d := &diff{Kind: kind, Key: b.diffKey(kind, t), TaskID: t.ID}
	if known := b.recent.find(d.Key); known != nil {
		return known
	}
	room := fullPageBytes
	parser := patch.Parser{
		Limit: func(string) int { return smallFileBytes },
		Done: func(f *patch.File) {
			added := d.add(f, flagsOf(t, f), room > 0)
			room -= added
		},
	}
	conflicted, err := b.parse(ctx, kind, t, &parser)
	if err != nil {
		return &diff{Kind: kind, Problem: err}
	}
	slices.SortStableFunc(d.Files, func(a, b file) int { return cmp.Compare(a.rank(), b.rank()) })
	d.Conflicted = conflicted
	b.recent.keep(d)
	return d
}

// add enters a file, and returns how many bytes of lines that puts on the page.
// No other file can crowd out a flagged one.
func (d *diff) add(parsed *patch.File, flags []string, hasRoom bool) (size int) {
	d.FileCount++
	d.Added += parsed.Added
	d.Removed += parsed.Removed
	f := file{File: *parsed, ID: string(d.Kind) + "-" + digest(parsed.Path), Flags: flags, Large: parsed.LeftOut > 0}
	crowdedOut := !hasRoom && flags == nil
	if f.Large || f.Generated || crowdedOut {
		query := url.Values{"task": {d.TaskID}, "kind": {string(d.Kind)}, "key": {d.Key}, "path": {f.Path}}
		f.Source = "/file?" + query.Encode()
		f.Lines = nil
	}
	if len(d.Files) < maxFiles || flags != nil {
		d.Files = append(d.Files, f)
	}
	for _, line := range f.Lines {
		size += len(line.Text) + 1
	}
	return size
}

// rank puts flagged files first, and among those and among the rest, generated files last.
func (f *file) rank() (rank int) {
	if f.Flags == nil {
		rank += 2
	}
	if f.Generated {
		rank++
	}
	return rank
}

// recentDiffs spares git the same work at every refresh.
type recentDiffs struct {
	mu    sync.Mutex
	diffs []*diff
}

func (r *recentDiffs) find(key string) *diff {
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := slices.IndexFunc(r.diffs, func(d *diff) bool { return d.Key == key }); i >= 0 {
		return r.diffs[i]
	}
	return nil
}

func (r *recentDiffs) keep(d *diff) {
	const few = 6
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.diffs) == few {
		r.diffs = slices.Delete(r.diffs, 0, 1)
	}
	r.diffs = append(r.diffs, d)
}
