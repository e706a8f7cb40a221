package changeset

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	// outputFolder matches a path up to the first folder whose name tools use for their output.
	outputFolder = regexp.MustCompile(
		`^(.*?/)??(node_modules|\.?venv|target|build|_build|dist|coverage|htmlcov|\.tox|\.gradle|\.[\w-]*cache|[\w.-]+\.egg-info)/`,
	)
	compiled = []string{".o", ".obj", ".pyc", ".class", ".gcda", ".gcno"}
)

// Products are the new files that a project's setup and checks make on code that no worker has touched.
type Products struct{ files, folders, extensions map[string]bool }

// NewProducts takes the files that those commands made, and a test of whether a folder was there before they ran.
func NewProducts(made []string, existed func(folder string) bool) Products {
	p := Products{files: map[string]bool{}, folders: map[string]bool{}, extensions: map[string]bool{}}
	for _, file := range made {
		p.files[file] = true
		if folder := outputFolder.FindString(file); folder != "" && !existed(strings.TrimSuffix(folder, "/")) {
			p.folders[folder] = true
		}
		if slices.Contains(compiled, path.Ext(file)) {
			p.extensions[path.Ext(file)] = true
		}
	}
	return p
}

// Has reports whether a new file is a product. The same commands make more from a worker's new
// code, so that goes for all of an output folder that they make, and for each compiled file of a kind that they make.
func (p Products) Has(file string) bool {
	return p.files[file] || p.folders[outputFolder.FindString(file)] || p.extensions[path.Ext(file)]
}

var digits = regexp.MustCompile(`\d+`)

// SameButForNumbers reports whether two texts could be one command's output at two times.
func SameButForNumbers(a, b string) bool {
	return digits.ReplaceAllString(a, "0") == digits.ReplaceAllString(b, "0")
}
