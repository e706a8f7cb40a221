package propose

import (
	"path"
	"regexp"
	"strings"
)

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
	pipArguments := s.pipArguments()
	switch {
	case s.has("uv.lock"):
		p.Setup = []string{"uv sync --locked"}
		p.Checks = []string{"uv run --with pytest python -m pytest"}
	case s.has("poetry.lock"):
		const inProject = "POETRY_VIRTUALENVS_IN_PROJECT=true " // Otherwise each copy leaves a virtualenv in the cache.
		p.Setup = []string{inProject + "poetry install"}
		p.Checks = []string{inProject + "poetry run python -m pytest"}
	case len(pipArguments) > 0:
		// A ship commits all that is not ignored.
		p.Setup = []string{
			"python3 -m venv .venv && echo '*' > .venv/.gitignore",
			".venv/bin/pip install pytest " + strings.Join(pipArguments, " "),
		}
		p.Checks = []string{".venv/bin/python -m pytest"}
	case !s.unittestRunsAll(tests):
		p.Checks = []string{"python3 -m pytest"}
	case topFolder(tests[0]) == ".":
		p.Checks = []string{"python3 -m unittest"}
	default:
		p.Checks = []string{"python3 -m unittest discover -s " + topFolder(tests[0])}
	}
	return p
}

// pipArguments returns what pip must install for the project.
func (s Source) pipArguments() []string {
	var arguments []string
	for _, list := range s.glob("requirements{,-dev,-test}.txt") {
		arguments = append(arguments, "-r "+list)
	}
	if s.has("setup.py") || pythonPackage.MatchString(s.text("pyproject.toml")) {
		arguments = append(arguments, "-e .")
	}
	return arguments
}

// unittestRunsAll reports whether there are tests, and unittest finds and runs them all from the first one's top folder.
func (s Source) unittestRunsAll(tests []string) bool {
	for _, file := range tests {
		code := s.text(file)
		writtenForUnittest := importsUnittest.MatchString(code) && !strings.Contains(code, "pytest")
		if !writtenForUnittest || !s.unittestFinds(topFolder(tests[0]), file) {
			return false
		}
	}
	return len(tests) > 0
}

// unittestFinds reports whether discovery from a folder reaches a file. It skips a folder with no __init__.py.
func (s Source) unittestFinds(start, file string) bool {
	if !strings.HasPrefix(path.Base(file), "test_") {
		return false
	}
	for dir := path.Dir(file); dir != start; dir = path.Dir(dir) {
		if dir == "." || s.missing(dir+"/__init__.py") {
			return false
		}
	}
	return true
}

// topFolder returns the first folder in a file's path, or "." if it has none.
func topFolder(file string) string {
	top, _, _ := strings.Cut(path.Dir(file), "/")
	return top
}
