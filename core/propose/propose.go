// Package propose suggests how a repository is set up and tested, from its committed files,
// and who signs its work off, from the people whom a gateway knows.
package propose

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/clawcrew/clawcrew/core/changeset"
)

// Project holds the keys of a project's config that are proposed.
// Protect leaves out the files that are protected anyway, such as a Makefile.
type Project struct{ Setup, Checks, Tests, Protect []string }

// Source is the committed files of a repository.
type Source struct{ fs.FS }

func (s Source) glob(pattern string) []string {
	// Only a malformed pattern gives an error, and the patterns are constants.
	found, _ := doublestar.Glob(s.FS, pattern, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
	return found
}

func (s Source) has(pattern string) bool { return len(s.glob(pattern)) > 0 }

// text returns "" for a file that is not there.
func (s Source) text(name string) string {
	content, _ := fs.ReadFile(s.FS, name)
	return strings.TrimPrefix(string(content), "\ufeff")
}

// Propose returns the setup, checks, tests and protect that a repository's files suggest.
func (s Source) Propose() (Project, error) {
	node, err := s.node()
	if err != nil {
		return Project{}, err
	}
	var p Project
	for _, part := range []Project{s.golang(), node, s.python(), s.cargo()} {
		p.Setup = append(p.Setup, part.Setup...)
		p.Checks = append(p.Checks, part.Checks...)
		p.Tests = Union(p.Tests, part.Tests...)
		p.Protect = Union(p.Protect, part.Protect...)
	}
	makefile, testsByMake := s.makefile()
	// make test is the project's own word on how it is tested. make check may only lint.
	if testsByMake {
		p.Checks = nil
	}
	p.Checks = append(makefile.Checks, s.notRunByMake(p.Checks)...)
	if p.Tests == nil {
		p.Tests = []string{"**/{test,tests}/**", "**/test_*", "**/*_test.*"}
	}
	p.Protect = Union(p.Protect, makefile.Protect...)
	return p, nil
}

func (s Source) missing(name string) bool {
	_, err := fs.Stat(s.FS, name)
	return err != nil
}

func (s Source) cargo() Project {
	if !s.has("Cargo.toml") {
		return Project{}
	}
	return Project{
		Setup:  []string{"cargo fetch"},
		Checks: []string{"cargo test --workspace --no-fail-fast"},
		Tests:  []string{"**/tests/**", "**/tests.rs"},
	}
}

// ScriptsIn returns the repository's scripts that some commands name. They decide how the tests run.
func (s Source) ScriptsIn(commands ...string) (scripts []string) {
	text := strings.Join(commands, "\n")
	for _, word := range pathLike.FindAllString(text, -1) {
		name := path.Clean(word)
		info, err := fs.Stat(s.FS, name)
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		isExecutable := info.Mode()&0o100 != 0
		if isExecutable || path.Ext(name) == ".sh" || isInterpreted(text, word) {
			scripts = Union(scripts, name)
		}
	}
	return scripts
}

var pathLike = regexp.MustCompile(`[\pL\pN_./-]+`)

// isInterpreted reports whether some commands hand a file to an interpreter, and that file is no test.
func isInterpreted(commands, file string) bool {
	call := regexp.MustCompile(`\b(node|tsx|python3?|bash|sh)\s+` + regexp.QuoteMeta(file))
	return !changeset.IsTest(file) && call.MatchString(commands)
}

// Union returns a list with the items that it lacks added.
func Union[T comparable](list []T, items ...T) []T {
	list = slices.Clone(list)
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
