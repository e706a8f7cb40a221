package repo

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/clawcrew/clawcrew/core/changeset"
)

// Strays finds among the edits between two trees those that are seldom meant to be committed.
func (r Repo) Strays(ctx context.Context, from, to string, edits []Edit) (strays []changeset.Stray, err error) {
	suspects, err := r.store().deltas(ctx, from, to, "--diff-filter=AMT", "--text", "-G"+changeset.Suspect)
	if err != nil {
		return nil, err
	}
	filters, err := r.missedFilters(ctx, to, edits)
	for _, e := range edits {
		if changeset.Covers(strays, e.path) {
			continue
		}
		before, after := changeset.Version{
			Exists: e.was.exists(),
			Size:   e.sizeWas,
		}, changeset.Version{
			Exists: e.now.exists(),
			Size:   e.sizeNow,
		}
		if slices.Contains(suspects, e.delta) {
			var beforeErr, afterErr error
			before.Text, beforeErr = r.textOf(ctx, e.was)
			after.Text, afterErr = r.textOf(ctx, e.now)
			err = cmp.Or(err, beforeErr, afterErr)
		}
		if stray, found := changeset.FindStray(e.path, before, after); found {
			strays = append(strays, stray)
		} else if filters[e.path] != "" && !e.Gone {
			strays = append(
				strays,
				changeset.Stray{
					Path:   e.path,
					Reason: fmt.Sprintf("has not been through the repository's own filter %q", filters[e.path]),
				},
			)
		}
	}
	return strays, err
}

func (r Repo) textOf(ctx context.Context, e entry) (text string, err error) {
	if e.regular() {
		text, _, err = r.store().read(ctx, changeset.MaxFileSize, "cat-file", "blob", e.id)
	}
	return text, err
}

var cleanFilterKeys = regexp.MustCompile(`^filter\..+\.(clean|process)$`)

// missedFilters returns the edited files that a filter in the person's own config is meant for, with its name.
// We run none of those but LFS, since one may put secrets in a checkout. It may also keep them out of a commit, as git-crypt does.
func (r Repo) missedFilters(ctx context.Context, tree string, edits []Edit) (map[string]string, error) {
	own, err := r.ownConfig(ctx)
	delete(own, "filter.lfs.clean")
	delete(own, "filter.lfs.process")
	if err != nil || len(own.matching(cleanFilterKeys)) == 0 {
		return nil, err
	}
	git, _, done, err := r.withIndex(ctx, r.store(), tree)
	if err != nil {
		return nil, err
	}
	defer done()
	var paths []string
	for _, e := range edits {
		paths = append(paths, e.path)
	}
	fields, err := git.withList(paths).list(ctx, "check-attr", "--cached", "--stdin", "-z", "filter")
	missed := map[string]string{}
	for ; len(fields) >= 3; fields = fields[3:] {
		if name := fields[2]; own.get("filter."+name+".clean")+own.get("filter."+name+".process") != "" {
			missed[fields[0]] = name
		}
	}
	return missed, err
}
