package propose

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/core/changeset"
)

type files = map[string]string

func sourceOf(texts files) Source {
	tree := fstest.MapFS{}
	for name, text := range texts {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return Source{tree}
}

func TestProposalsFitTheRepository(t *testing.T) {
	const venv = "python3 -m venv .venv && echo '*' > .venv/.gitignore"
	// tests and protected are files that the globs must match, and free is one that neither may.
	for name, c := range map[string]struct {
		files                  files
		setup, checks          []string
		tests, protected, free string
	}{
		"Go": {
			files{"go.mod": ""}, []string{"go mod download"}, []string{"go vet ./...", "go test ./..."},
			"calc_test.go a/testdata/x.txt", "go.mod a/go.mod go.work .github/workflows/ci.yml", "calc.go",
		},
		"a Go workspace": {
			files{"go.work": "", "a/go.mod": ""}, []string{"go mod download"}, []string{"go vet work", "go test work"},
			"a/a_test.go", "go.work", "a/a.go",
		},
		"npm": {
			files{"package.json": "\ufeff" + `{"scripts": {"test": "sh ./ci/test.sh", "lint": "eslint", "start": "node ."}}`, "package-lock.json": "", "ci/test.sh": ""},
			[]string{"npm ci"}, []string{"npm run lint", "npm run test"},
			"a.test.js src/__tests__/a.js test/a.js", "package.json .npmrc jest.config.js ci/test.sh", "src/a.js",
		},
		"npm with no lock file": {
			files{"package.json": `{"scripts": {"test": "jest"}, "devDependencies": {"jest": "1"}}`},
			[]string{"npm install --no-package-lock"}, []string{"npm run test"}, "a.spec.ts", "tsconfig.json", "a.ts",
		},
		"pnpm": {
			files{"package.json": `{"scripts": {"test": "vitest"}}`, "pnpm-lock.yaml": ""},
			[]string{"pnpm install --frozen-lockfile"}, []string{"pnpm run test"}, "a.test.ts", "vitest.config.ts", "a.ts",
		},
		"npm's own test script, which only fails": {
			files{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`}, nil, nil, "", "", "a.js",
		},
		"a Python package": {
			files{"pyproject.toml": "[project]\n", "requirements-dev.txt": ""},
			[]string{venv, ".venv/bin/pip install pytest -r requirements-dev.txt -e ."}, []string{".venv/bin/python -m pytest"},
			"tests/data.json a/test_calc.py", "pyproject.toml tests/conftest.py conftest.py pytest.ini", "calc.py",
		},
		"Python with uv": {
			files{"pyproject.toml": "[project]\n", "uv.lock": ""}, []string{"uv sync --locked"}, []string{"uv run --with pytest python -m pytest"},
			"test_calc.py", "pyproject.toml", "calc.py",
		},
		"Python with pytest alone": {files{"test_calc.py": "def test_add(): pass"}, nil, []string{"python3 -m pytest"}, "test_calc.py", "conftest.py", "calc.py"},
		"Python with unittest": {
			files{"tests/test_calc.py": "import unittest\n"}, nil, []string{"python3 -m unittest discover -s tests"}, "tests/test_calc.py", "setup.cfg", "calc.py",
		},
		"Cargo": {
			files{"Cargo.toml": ""}, []string{"cargo fetch"}, []string{"cargo test --workspace --no-fail-fast"},
			"tests/calc.rs src/tests.rs", "Cargo.toml build.rs .cargo/config.toml", "src/lib.rs",
		},
		"make": {
			files{"Makefile": "check := no\nall test: calc\n\t./run.sh\n", "run.sh": ""}, nil, []string{"make test"},
			"tests/a.c", "Makefile GNUmakefile rules.mk run.sh", "calc.c",
		},
		"make check, which may only lint": {
			files{"go.mod": "", "tool/go.mod": "", "testdata/go.mod": "", "Makefile": "check:\n\tlint\n"}, []string{"go mod download"},
			[]string{"make check", "go vet ./...", "go test ./...", "go -C tool vet ./... && go -C tool test ./..."}, "", "go.sum .golangci.yml", "a.go",
		},
		"bun": {
			files{"package.json": `{"scripts": {"test": "node ci/run.js"}}`, "bun.lock": "", "ci/run.js": ""},
			[]string{"bun install --frozen-lockfile"}, []string{"bun run test"}, "", "bun.lock ci/run.js biome.json", "src/data.json",
		},
		"Poetry": {
			files{"pyproject.toml": "", "poetry.lock": ""}, []string{"POETRY_VIRTUALENVS_IN_PROJECT=true poetry install"},
			[]string{"POETRY_VIRTUALENVS_IN_PROJECT=true poetry run python -m pytest"}, "", "poetry.lock pytest.toml", "calc.py",
		},
		"unittest in a folder that it would skip": {
			files{"tests/test_a.py": "import unittest\n", "tests/unit/test_b.py": "import unittest\n"}, nil, []string{"python3 -m pytest"}, "", "", "calc.py",
		},
		"a Makefile, whose word goes first": {
			files{"go.mod": "", "Makefile": "test:\n\tgo test -tags all ./...\n"}, []string{"go mod download"}, []string{"make test"},
			"a_test.go", "Makefile go.mod", "a.go",
		},
		"two languages": {
			files{"Cargo.toml": "", "package.json": `{"scripts": {"test": "node --test"}}`}, []string{"cargo fetch"}, []string{"npm run test", "cargo test --workspace --no-fail-fast"},
			"a.test.js src/tests.rs", "package.json Cargo.toml", "a.js",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := sourceOf(c.files).Propose()
			diff := cmp.Diff([][]string{c.setup, c.checks}, [][]string{got.Setup, got.Checks})
			if err != nil || diff != "" {
				t.Errorf("setup and checks (-want +got): %v\n%s", err, diff)
			}
			for file := range strings.FieldsSeq(c.tests) {
				if !matches(got.Tests, file) {
					t.Errorf("%s is not among the tests %q", file, got.Tests)
				}
			}
			for file := range strings.FieldsSeq(c.protected) {
				if !matches(got.Protect, file) && changeset.Protected(file) == "" {
					t.Errorf("%s is not protected by %q", file, got.Protect)
				}
			}
			if matches(slices.Concat(got.Tests, got.Protect), c.free) || changeset.Protected(c.free) != "" ||
				changeset.IsTest(c.free) {
				t.Errorf("%s is taken for a test, or is protected", c.free)
			}
		})
	}
}

func matches(globs []string, file string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return doublestar.MatchUnvalidated(glob, file) })
}

func TestABrokenPackageJSONIsNamedWithItsLine(t *testing.T) {
	_, err := sourceOf(files{"package.json": "{\n\"scripts\": {,}\n}"}).Propose()
	if err == nil || !strings.HasPrefix(err.Error(), "package.json:2: ") {
		t.Errorf("got %v", err)
	}
}

func TestNoCheckIsProposedThatAnotherRuns(t *testing.T) {
	scripts := func(more string) files {
		return files{"package.json": `{"scripts": {"lint": "eslint", ` + more + `}}`}
	}
	for _, c := range []struct {
		files files
		want  string
	}{
		{scripts(`"test": "npm run lint && jest"`), "npm run test"},
		{scripts(`"test": "jest", "pretest": "yarn -s lint"`), "npm run test"},
		{scripts(`"test": "npm-run-all -p static unit", "static": "run-s 'l*'"`), "npm run test"},
		{scripts(`"test": "concurrently npm:lint jest"`), "npm run test"},
		{scripts(`"test": "npm run lint:css && jest lint"`), "npm run lint, npm run test"},
		{scripts(`"test": "npm run lint || true; jest"`), "npm run lint, npm run test"},
		{scripts(`"test": "npm run lint --workspace a"`), "npm run lint, npm run test"},
		{scripts(`"test": "cd a && npm run lint"`), "npm run lint, npm run test"},
		{scripts(`"test": "npm run typecheck", "typecheck": "npm test"`), "npm run lint, npm run test"},
		{files{"Makefile": "test: all\nall: a \\\n check\ncheck:\n"}, "make test"},
		{files{"go.mod": "", "Makefile": "check:\n\t@$(MAKE) test\ntest:\n"}, "make check"},
		{files{"Makefile": ".PHONY: check test\ncheck:\ntest:\n\t-make check\n"}, "make check, make test"},
		{files{"go.mod": "", "Makefile": "check:\n\tgo vet ./...\n"}, "make check, go test ./..."},
	} {
		p, err := sourceOf(c.files).Propose()
		if got := strings.Join(p.Checks, ", "); err != nil || got != c.want {
			t.Errorf("%v gave %q, %v; want %q", c.files, got, err, c.want)
		}
	}
}
