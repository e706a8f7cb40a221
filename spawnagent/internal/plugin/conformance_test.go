//go:build conformance

package plugin

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/core/preset"
	"github.com/clawcrew/clawcrew/spawnagent/internal/presetfs"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

type linted struct {
	Presets  []report
	Problems []preset.Problem
	status   int
}

func lintFile(t *testing.T, path string) (got linted) {
	t.Helper()
	var out bytes.Buffer
	got.status = New().Run(t.Context(), []string{"lint", "--json", path}, &bridge.Console{Out: &out, Err: io.Discard})
	if err := json.Unmarshal(out.Bytes(), &got); err != nil {
		t.Fatal(err)
	}
	return got
}

func material(elements ...string) string {
	return filepath.Join(os.Getenv("CLAWCREW_CONFORMANCE"), "presets", filepath.Join(elements...))
}

func TestEachCaseGivesItsAnswer(t *testing.T) {
	for _, folder := range []string{"cases", "reported"} {
		checkCases(t, folder)
	}
}

func checkCases(t *testing.T, folder string) {
	var cases map[string]struct {
		Outcome, Name, Description, Prompt string
		Permits, Withholds                 []string
		Warns                              bool
		Line                               int
	}
	text, err := os.ReadFile(material(folder, "expected.json"))
	if err != nil || json.Unmarshal(text, &cases) != nil || len(cases) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for file, want := range cases {
		got, right := lintFile(t, material(folder, file)), false
		switch {
		case want.Outcome == "error":
			right = got.status == 1 && len(got.Presets) == 0 && got.Problems[0].Line == want.Line
		case want.Outcome == "not a preset":
			right = got.status == 0 && len(got.Presets)+len(got.Problems) == 0
		case want.Outcome == "not offered":
			right = got.status == 0 && len(got.Presets) == 0 && len(got.Problems) == 1
		case want.Prompt != "":
			_, prompt, err := new(
				presetfs.Library,
			).Load(strings.TrimSuffix(file, ".md"), presetfs.Root{Dir: material(folder, file)})
			right = err == nil && prompt == want.Prompt
		case got.status == 0 && len(got.Presets) == 1:
			p := got.Presets[0]
			permits := func(tool string) bool { return slices.Contains(p.Permits, tool) }
			right = !slices.ContainsFunc(want.Withholds, permits) &&
				!slices.ContainsFunc(want.Permits, func(tool string) bool { return !permits(tool) }) &&
				(want.Name == "" || p.Name == want.Name) &&
				(want.Description == "" || p.Description == want.Description) &&
				(!want.Warns || len(got.Problems) > 0)
		}
		if !right {
			t.Errorf("%s: got %+v, want %+v", file, got, want)
		}
	}
}

func TestPublishedFilesLoadWithTheirLimits(t *testing.T) {
	var paths []string
	for _, pattern := range []string{"public/*/*.md", "more/*/*.md", "more/*/*.toml"} {
		found, _ := filepath.Glob(material(pattern))
		if paths = append(paths, found...); len(found) == 0 {
			t.Fatalf("no files fit %s", pattern)
		}
	}
	readOnly := regexp.MustCompile(`(?m)^(readonly: true|sandbox_mode = "read-only")$`)
	forReading := []string{"ls", "read", "workspace_git", "workspace_search"}
	listsTools := regexp.MustCompile(`(?s)\A---\n(?:[^-][^\n]*\n)*?(?:tools|allowedTools):(?: \S|\s+[-\[])`)
	for _, path := range paths {
		text, _ := os.ReadFile(path)
		if got := lintFile(t, path); len(got.Presets) != 1 {
			t.Errorf("%s: %v", path, got.Problems)
		} else if listsTools.Match(text) && got.Presets[0].Tools.Allow == nil {
			t.Errorf("%s lost its list of tools", path)
		} else if tools := got.Presets[0].Tools; readOnly.Match(text) {
			permitted := slices.DeleteFunc(
				append(slices.Clone(forReading), "write", "edit", "apply_patch", "exec"),
				func(tool string) bool { return !tools.Permits(tool) },
			)
			if !slices.Equal(permitted, forReading) {
				t.Errorf("%s is read-only, and permits %q", path, permitted)
			}
		}
	}
}
