package judge

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/confinement"
)

// These are the files that runners load, so that they tell how each test came out.
var (
	//go:embed report.cjs
	nodeHook string
	//go:embed hooks/sitecustomize.py
	pythonHook string
	//go:embed hooks/rspec.rb
	rspecHook string
)

// wrapper is the script that stands in front of each of the wrapped programs.
//
//go:embed hooks/wrapper.sh
var wrapper string

// The programs that get a wrapper: in every project, and in one that names no reports of its own.
var (
	alwaysWrapped = []string{"go", "make"}
	alsoWrapped   = []string{"cargo", "node", "python", "python3", "pytest"}
)

const pytestInbox = "pytest.xml"

// goVerbose has go test name each test. A script may also put GOFLAGS on the command line of go build,
// which refuses -test.v there. Go splits the variable at a carriage return and a shell does not, so on a
// command line all this is one option, for a compiler that is not in use.
const goVerbose = "-gccgoflags=\r-test.v"

// hookVirtualEnvs reaches a Python of the copy's own virtual environment. That one is started by its path, so no
// wrapper can help if the project replaces PYTHONPATH. Outside a check, the file that it writes does nothing.
const hookVirtualEnvs = `for clawcrew_site in ./*/lib/python3*/site-packages ./.[!.]*/lib/python3*/site-packages; do ` +
	`if [ -w "$clawcrew_site" ] && [ ! -L "${clawcrew_site%/lib/*}" ] && [ ! -e "$clawcrew_site/clawcrew.pth" ]; then ` +
	`echo 'import os, sys; sys.path[:0] = filter(None, [os.environ.get("CLAWCREW_PYTHONPATH")])' ` +
	`> "$clawcrew_site/clawcrew.pth"; fi; done; `

// ifPytestHasNoReport starts a condition. A --junitxml of ours would override one in the project's config.
const ifPytestHasNoReport = `if ! grep -Eqs 'junit-?xml' ` +
	`pytest.ini .pytest.ini pytest.toml .pytest.toml pyproject.toml tox.ini setup.cfg; then `

func writeHooks(dir string) error {
	return writeScripts(dir, map[string]string{
		"report.cjs":              nodeHook,
		"python/sitecustomize.py": pythonHook,
		"rspec.rb":                rspecHook,
	})
}

// writeWrappers gives each wrapper a folder of its own, so that it can leave PATH while the others stay.
func writeWrappers(dir string) error {
	scripts := map[string]string{}
	for _, program := range slices.Concat(alwaysWrapped, alsoWrapped) {
		folder := confinement.Quote(filepath.Join(dir, program))
		head := fmt.Sprintf("#!/bin/sh\nclawcrew_program=%s\nclawcrew_folder=%s\n", program, folder)
		scripts[filepath.Join(program, program)] = head + wrapper
	}
	return writeScripts(dir, scripts)
}

func writeScripts(dir string, scripts map[string]string) error {
	for name, content := range scripts {
		file := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(file, []byte(content), 0o700); err != nil {
			return err
		}
	}
	return nil
}

// prelude returns the shell's lines that ask for the reports.
// A project that names its own reports keeps its runners' settings.
func (r reports) prelude() string {
	var script shellScript
	script.prepend("GOFLAGS", goVerbose, " ")
	script.wrap(r.wrappers, alwaysWrapped)
	if len(r.globs) > 0 {
		return script.String()
	}
	// The hooks set this in a runner, so that a runner which one of its tests starts does not count.
	script.WriteString("unset CLAWCREW_IN_RUNNER; ")
	script.prepend("PYTHONPATH", filepath.Join(r.dir, "python"), ":")
	script.WriteString(hookVirtualEnvs)
	script.WriteString(ifPytestHasNoReport)
	script.prepend("PYTEST_ADDOPTS", fmt.Sprintf("--junitxml=%q", filepath.Join(r.dir, pytestInbox)), " ")
	script.WriteString("fi; ")
	script.prepend("NODE_OPTIONS", fmt.Sprintf("--require %q", filepath.Join(r.dir, "report.cjs")), " ")
	script.prepend("SPEC_OPTS", fmt.Sprintf("--require %q", filepath.Join(r.dir, "rspec.rb")), " ")
	script.WriteString("export NEXTEST_STATUS_LEVEL=skip; ")
	script.wrap(r.wrappers, alsoWrapped)
	return script.String()
}

// shellScript is one line, so that the shell's messages give the right line numbers for the check after it.
type shellScript struct{ strings.Builder }

// prepend puts our value first in a variable, so that a setting of the project's own wins.
// The wrappers and the hooks find that value under the same name with CLAWCREW_ before it.
func (s *shellScript) prepend(name, value, separator string) {
	fmt.Fprintf(s, "export CLAWCREW_%s=%s; ", name, confinement.Quote(value))
	fmt.Fprintf(s, `export %s="$CLAWCREW_%[1]s${%[1]s:+%[2]s$%[1]s}"; `, name, separator)
}

// wrap puts on PATH the wrappers of those programs that are there.
func (s *shellScript) wrap(dir string, programs []string) {
	for _, program := range programs {
		variable := "CLAWCREW_WRAPPER_" + strings.ToUpper(program)
		fmt.Fprintf(s, "if command -v %s >/dev/null; then ", program)
		fmt.Fprintf(s, "export %s=%s; ", variable, confinement.Quote(filepath.Join(dir, program)))
		fmt.Fprintf(s, `PATH="$%s:$PATH"; fi; `, variable)
	}
}
