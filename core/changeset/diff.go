package changeset

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Diff is what a change does to one file, which it may also have renamed.
type Diff struct {
	// Was and Now are the file's paths. Was is "" for a new file, and Now for one that is gone.
	Was, Now string
	// Added and Removed count lines. Both are 0 for a binary file.
	Added, Removed int
	// Same says that the content is unchanged, and Smaller that a binary file has lost bytes.
	Same, Smaller bool
	// Hunks are missing for a binary file, and in a change that is too large to read.
	Hunks []Hunk
}

// Hunk is one run of lines that a change has replaced.
type Hunk struct {
	// Start is the number of the first added line, from 1.
	Start          int
	Removed, Added []string
}

// Path returns the file's path after the change or, if it is gone, before.
func (d Diff) Path() string { return cmp.Or(d.Now, d.Was) }

// Renamed reports whether the file is there under another path.
func (d Diff) Renamed() bool { return d.Was != "" && d.Now != "" && d.Was != d.Now }

// Shorter reports whether the file has lost lines or bytes.
func (d Diff) Shorter() bool { return d.Removed > d.Added || d.Smaller }

// testSource matches the languages whose runners report each test.
var testSource = regexp.MustCompile(`\.(go|py|rs|rb|[cm]?[jt]sx?)$`)

// MovedSafely reports whether a test file's new path cannot hide a test. A runner's results show a test that is no
// longer run, but nothing would show that of a script, or of a file that has been given another kind of name.
func (d Diff) MovedSafely() bool {
	sameKind := path.Ext(d.Was) == path.Ext(d.Now)
	isData := testData.MatchString(d.Was) && testData.MatchString(d.Now)
	return d.Renamed() && sameKind && (testSource.MatchString(d.Now) || isData)
}

// Replaces reports whether any of the diffs has a line that differs from a removed one only by a name.
// Go writes the spaces of a subtest's name as underscores, so those count as the same.
func Replaces(diffs []Diff, was, now string) bool {
	plain := strings.NewReplacer("_", " ").Replace
	was, now = plain(was), plain(now)
	for _, d := range diffs {
		for _, hunk := range d.Hunks {
			for _, removed := range hunk.Removed {
				before := plain(removed)
				isAfter := func(added string) bool { return plain(added) == strings.Replace(before, was, now, 1) }
				if strings.Contains(before, was) && slices.ContainsFunc(hunk.Added, isAfter) {
					return true
				}
			}
		}
	}
	return false
}
