// Package propose suggests how a repository is set up and tested, from its committed files.
package propose

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/clawcrew/clawcrew/core/changeset"
)

// Project is the keys of a project's config that are proposed. Protect has only what is not protected by its kind.
type Project struct{ Setup, Checks, Tests, Protect []string }

// Source is the committed files of a repository.
type Source struct{ fs.FS }

func (s Source) glob(pattern string) []string {
	found, _ := doublestar.Glob(
		s.FS,
		pattern,
		doublestar.WithFilesOnly(),
		doublestar.WithNoFollow(),
	) // The patterns are ours.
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
		p.Setup, p.Checks = append(p.Setup, part.Setup...), append(p.Checks, part.Checks...)
		p.Tests, p.Protect = Union(p.Tests, part.Tests...), Union(p.Protect, part.Protect...)
	}
	makefile := s.makefile()
	// make test is the project's own word on how it is tested. make check may only lint.
	if slices.Contains(makefile.Checks, "make test") {
		p.Checks = nil
	}
	p.Checks = append(makefile.Checks, p.Checks...)
	if p.Tests == nil {
		p.Tests = []string{"**/{test,tests}/**", "**/test_*", "**/*_test.*"}
	}
	p.Protect = Union(p.Protect, makefile.Protect...)
	return p, nil
}

func (s Source) golang() Project {
	p := Project{Tests: []string{"**/*_test.go", "**/testdata/**"}}
	if s.has("go.work") {
		p.Setup, p.Checks = []string{"go mod download"}, []string{"go vet work", "go test work"}
		return p
	}
	for _, file := range s.glob("**/go.mod") { // ./... leaves out a module within a module.
		if dir := path.Dir(file); dir == "." {
			p.Setup, p.Checks = append(
				[]string{"go mod download"},
				p.Setup...), append(
				[]string{"go vet ./...", "go test ./..."},
				p.Checks...)
		} else if plainFolder.MatchString(dir) && !notBuilt.MatchString(dir) {
			p.Checks = append(p.Checks, fmt.Sprintf("go -C %s vet ./... && go -C %[1]s test ./...", dir))
		}
	}
	if p.Checks == nil {
		return Project{}
	}
	return p
}

var (
	plainFolder = regexp.MustCompile(`^\w[\w./-]*$`)
	notBuilt    = regexp.MustCompile(`(^|/)(testdata|vendor|node_modules|[._][^/]*)(/|$)`)
)

func (s Source) node() (p Project, err error) {
	if !s.has("package.json") {
		return p, nil
	}
	var manifest struct {
		Scripts, Dependencies, DevDependencies map[string]any
	}
	text := s.text("package.json")
	if err := json.Unmarshal([]byte(text), &manifest); err != nil {
		where := "package.json"
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			where += fmt.Sprint(":", strings.Count(text[:syntax.Offset], "\n")+1)
		}
		return p, fmt.Errorf("%s: %w; mend it, and commit", where, err)
	}
	manager := "npm"
	switch {
	case s.has("pnpm-lock.yaml"):
		manager, p.Setup = "pnpm", []string{"pnpm install --frozen-lockfile"}
	case s.has("bun.{lock,lockb}"):
		manager, p.Setup = "bun", []string{"bun install --frozen-lockfile"}
	case s.has("yarn.lock") && s.has(".yarnrc.yml"):
		manager, p.Setup = "yarn", []string{"yarn install --immutable"}
	case s.has("yarn.lock"):
		manager, p.Setup = "yarn", []string{"yarn install --frozen-lockfile"}
	case s.has("{package-lock,npm-shrinkwrap}.json"):
		p.Setup = []string{"npm ci"}
	case len(manifest.Dependencies)+len(manifest.DevDependencies) > 0:
		p.Setup = []string{"npm install --no-package-lock"}
	}
	p.Tests = []string{"**/*.{test,spec}.*", "**/{test,tests,__tests__,__snapshots__}/**", "test.{js,mjs,cjs,ts}"}
	for _, name := range []string{"lint", "typecheck", "test"} {
		// npm init writes a test script that only fails.
		if script, _ := manifest.Scripts[name].(string); script != "" &&
			!strings.Contains(script, "no test specified") {
			p.Checks, p.Protect = append(p.Checks, manager+" run "+name), Union(p.Protect, s.ScriptsIn(script)...)
		}
	}
	return p, nil
}

var (
	pythonPackage   = regexp.MustCompile(`(?m)^\[(project|build-system)\]`)
	importsUnittest = regexp.MustCompile(`(?m)^(import|from) unittest\b`)
)

func (s Source) python() Project {
	tests := s.glob("{,test/**/,tests/**/}{test_*,*_test}.py")
	if len(tests) == 0 && !s.has("{pyproject.toml,setup.py,pytest.ini,tox.ini}") {
		return Project{}
	}
	p := Project{Tests: []string{"**/{test_*,*_test}.py", "**/{test,tests}/**"}}
	var needs []string
	for _, list := range s.glob("requirements{,-dev,-test}.txt") {
		needs = append(needs, "-r "+list)
	}
	if s.has("setup.py") || pythonPackage.MatchString(s.text("pyproject.toml")) {
		needs = append(needs, "-e .")
	}
	needsPytest := len(tests) == 0 || slices.ContainsFunc(tests, func(file string) bool {
		return !importsUnittest.MatchString(s.text(file)) || strings.Contains(s.text(file), "pytest") ||
			!strings.HasPrefix(path.Base(file), "test_") ||
			!s.discovers(tests[0], file)
	})
	switch {
	case s.has("uv.lock"):
		p.Setup, p.Checks = []string{"uv sync --locked"}, []string{"uv run --with pytest python -m pytest"}
	case s.has("poetry.lock"):
		const inProject = "POETRY_VIRTUALENVS_IN_PROJECT=true " // Otherwise each copy leaves a virtualenv in the cache.
		p.Setup, p.Checks = []string{inProject + "poetry install"}, []string{inProject + "poetry run python -m pytest"}
	case len(needs) > 0:
		// A ship commits all that is not ignored.
		p.Setup = []string{
			"python3 -m venv .venv && echo '*' > .venv/.gitignore",
			".venv/bin/pip install pytest " + strings.Join(needs, " "),
		}
		p.Checks = []string{".venv/bin/python -m pytest"}
	case needsPytest:
		p.Checks = []string{"python3 -m pytest"}
	case path.Dir(tests[0]) == ".":
		p.Checks = []string{"python3 -m unittest"}
	default:
		folder, _, _ := strings.Cut(tests[0], "/")
		p.Checks = []string{"python3 -m unittest discover -s " + folder}
	}
	return p
}

// discovers reports whether unittest finds a test, starting from the top folder of the first. It skips a folder with no __init__.py.
func (s Source) discovers(first, file string) bool {
	start, _, _ := strings.Cut(path.Dir(first), "/")
	for dir := path.Dir(file); dir != start; dir = path.Dir(dir) {
		if dir == "." || s.missing(dir+"/__init__.py") {
			return false
		}
	}
	return true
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

// rule matches a Makefile's rules, and not its assignments.
var rule = regexp.MustCompile(`(?m)^([^\t\n#=:][^\n#=:]*)::?(?:[^=:]|$)`)

func (s Source) makefile() (p Project) {
	names := []string{"GNUmakefile", "makefile", "Makefile"} // Make reads the first that it finds.
	first := slices.IndexFunc(names, s.has)
	if first < 0 {
		return p
	}
	text := s.text(names[first])
	var targets []string
	for line := range strings.Lines(text) {
		if match := rule.FindStringSubmatch(line); match != nil {
			targets = append(targets, strings.Fields(match[1])...)
		}
	}
	for _, target := range []string{"check", "test"} {
		if slices.Contains(targets, target) {
			p.Checks = append(p.Checks, "make "+target)
		}
	}
	p.Protect = s.ScriptsIn(text)
	return p
}

// ScriptsIn returns the repository's scripts that some commands name. They decide how the tests run.
func (s Source) ScriptsIn(commands ...string) (scripts []string) {
	for _, word := range regexp.MustCompile(`[\pL\pN_./-]+`).FindAllString(strings.Join(commands, "\n"), -1) {
		name := path.Clean(word)
		if info, err := fs.Stat(
			s.FS,
			name,
		); err == nil && info.Mode().IsRegular() &&
			(info.Mode()&0o100 != 0 || path.Ext(name) == ".sh" || runBy(commands, word)) {
			scripts = Union(scripts, name)
		}
	}
	return scripts
}

// runBy reports whether a command hands a file to an interpreter, and that file is no test.
func runBy(commands []string, file string) bool {
	return !changeset.IsTest(file) &&
		regexp.MustCompile(`\b(node|tsx|python3?|bash|sh)\s+`+regexp.QuoteMeta(file)).
			MatchString(strings.Join(commands, "\n"))
}

// Union returns a list with the items that it lacks added.
func Union(list []string, items ...string) []string {
	list = slices.Clone(list)
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
