package gitstore

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/clawcrew/clawcrew/core/changeset"
)

// Strays finds, among the edits between two trees, those that are seldom meant to be committed.
func (s Store) Strays(ctx context.Context, from, to Tree, edits []Edit) (strays []changeset.Stray, err error) {
	defer explain(&err, "look for stray files")
	// Git finds the few files whose text is worth reading.
	suspects, err := s.git().deltas(ctx, from, to, "--diff-filter=AMT", "--text", "-G"+changeset.Suspect)
	if err != nil {
		return nil, err
	}
	filters, err := s.missedFilters(ctx, to, edits)
	if err != nil {
		return nil, err
	}
	for _, edit := range edits {
		if changeset.Covers(strays, edit.Path) {
			continue
		}
		withText := slices.Contains(suspects, edit.delta)
		before, err := s.versionOf(ctx, edit.delta.was, edit.sizeWas, withText)
		if err != nil {
			return nil, err
		}
		after, err := s.versionOf(ctx, edit.delta.now, edit.sizeNow, withText)
		if err != nil {
			return nil, err
		}
		if stray, found := changeset.FindStray(edit.Path, before, after); found {
			strays = append(strays, stray)
			continue
		}
		if filter, missed := filters[edit.Path]; missed && !edit.Gone {
			reason := fmt.Sprintf("has not been through the repository's own filter %q", filter)
			strays = append(strays, changeset.Stray{Path: edit.Path, Reason: reason})
		}
	}
	return strays, nil
}

func (s Store) versionOf(ctx context.Context, e entry, size int64, withText bool) (changeset.Version, error) {
	version := changeset.Version{Exists: e.exists(), Size: size}
	if !withText || !e.regular() {
		return version, nil
	}
	content, _, err := s.git().read(ctx, changeset.MaxFileSize, "cat-file", "blob", e.id)
	version.Text = content
	return version, err
}

var cleanFilterKeys = regexp.MustCompile(`^filter\..+\.(clean|process)$`)

// missedFilters returns the edited files that a filter in the person's config is meant for, each with
// the filter's name. We run none of those filters but LFS, since one may put secrets in a checkout.
// But a filter may also be what keeps secrets out of a commit, as git-crypt does.
func (s Store) missedFilters(ctx context.Context, tree Tree, edits []Edit) (map[string]string, error) {
	if s.Filtered {
		return nil, nil
	}
	own, err := s.Repo.git().readConfig(ctx)
	if err != nil {
		return nil, err
	}
	delete(own, "filter.lfs.clean")
	delete(own, "filter.lfs.process")
	if len(own.matching(cleanFilterKeys)) == 0 {
		return nil, nil
	}
	index, err := s.newIndex(ctx, s.git(), tree)
	if err != nil {
		return nil, err
	}
	defer index.remove()
	var paths []string
	for _, edit := range edits {
		paths = append(paths, edit.Path)
	}
	fields, err := index.git.withList(paths).list(ctx, "check-attr", "--cached", "--stdin", "-z", "filter")
	if err != nil {
		return nil, err
	}
	missed := map[string]string{}
	for ; len(fields) >= 3; fields = fields[3:] { // the path, the word "filter", and the filter's name
		name := fields[2]
		if own.get("filter."+name+".clean") != "" || own.get("filter."+name+".process") != "" {
			missed[fields[0]] = name
		}
	}
	return missed, nil
}
