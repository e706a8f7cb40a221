package judge

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/clawcrew/clawcrew/core/changeset"
	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
)

// leavingLinks returns the links by which a change reaches outside its copy.
// One that the branch had, and that left by itself, is the owner's affair.
func leavingLinks(folder string, links []string, edits []gitstore.Edit) (leaving []string) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return links
	}
	defer root.Close()
	edited := pathsOf(edits)
	for _, link := range links {
		leaves := edited[link]
		if !pointsOutside(root, link) {
			leaves = leadsOutside(root, link)
		}
		if leaves {
			leaving = append(leaving, link)
		}
	}
	return leaving
}

// pointsOutside reports whether a link's own text names something outside the root, or in its .git.
func pointsOutside(root *os.Root, link string) bool {
	destination, _ := root.Readlink(link)
	joined := path.Join(path.Dir(link), destination)
	return filepath.IsAbs(destination) || !filepath.IsLocal(joined) || changeset.Matches([]string{".git"}, joined)
}

// leadsOutside reports whether a link cannot be followed within the root, as when it leaves through other links.
func leadsOutside(root *os.Root, link string) bool {
	_, err := root.Stat(link)
	return err != nil && !errors.Is(err, fs.ErrNotExist)
}
