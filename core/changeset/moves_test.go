package changeset_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/changeset"
)

func removing(file, content string) changeset.Diff {
	lines := strings.Split(content, "\n")
	return changeset.Diff{Was: file, Now: file, Removed: len(lines), Hunks: []changeset.Hunk{{Removed: lines}}}
}

func adding(file, content string) changeset.Diff {
	lines := strings.Split(content, "\n")
	return changeset.Diff{Was: file, Now: file, Added: len(lines), Hunks: []changeset.Hunk{{Added: lines}}}
}

func TestOnlyAWholeUnchangedDefinitionCountsAsMoved(t *testing.T) {
	const goTest = "func TestA(t *testing.T) {\n\tone(t)\n\n\ttwo(t)\n}"
	const method = "    def test_a(self):\n        assert one()"
	for name, c := range map[string]struct {
		file, removed, added string
		moved                bool
	}{
		"a function":        {"a_test.go", "\n" + goTest, "package a\n\nimport (\n\t\"testing\"\n)\n\n" + goTest, true},
		"with its import":   {"a_test.go", "\t\"fmt\"\n" + goTest, goTest, true},
		"a method":          {"test_a.py", method, method, true},
		"with CRLF":         {"test_a.py", method, strings.ReplaceAll(method, "\n", "\r\n"), true},
		"an early return":   {"a_test.go", goTest, strings.Replace(goTest, "\n\n", "\n\n\treturn\n\n", 1), false},
		"a lost assertion":  {"a_test.go", goTest, strings.Replace(goTest, "\ttwo(t)\n", "", 1), false},
		"a statement alone": {"a_test.go", "\ttwo(t)", "\ttwo(t)", false},
		"a script's line":   {"test.sh", "grep -q one a", "grep -q one a", false},
	} {
		left := changeset.WithoutMoves([]changeset.Diff{removing(c.file, c.removed), adding("b/"+c.file, c.added)})
		if left[0].Same != c.moved || left[0].Shorter() == c.moved || left[1].Same != c.moved {
			t.Errorf("%s: left are %+v", name, left)
		}
	}
}

func TestFileIsShorterExactlyIfATestOfItsIsNowhere(t *testing.T) {
	names := rapid.SliceOfN(rapid.IntRange(0, 3), 1, 4)
	source := func(numbers []int) string {
		var tests []string
		for _, n := range numbers {
			tests = append(tests, fmt.Sprintf("def test_%d():\n    assert f(%[1]d)", n))
		}
		return strings.Join(tests, "\n\n")
	}
	rapid.Check(t, func(t *rapid.T) {
		removed, added := names.Draw(t, "removed"), names.Draw(t, "added")
		balance := map[int]int{}
		for _, n := range added {
			balance[n]++
		}
		lost := false
		for _, n := range removed {
			balance[n]--
			lost = lost || balance[n] < 0
		}
		diffs := []changeset.Diff{removing("test_a.py", source(removed)), adding("test_b.py", source(added))}
		if left := changeset.WithoutMoves(diffs)[0]; left.Shorter() != lost {
			t.Fatalf("left is %+v", left)
		}
	})
}

func TestFilesThatInstructAgentsAreProtected(t *testing.T) {
	for file, want := range map[string]bool{
		"AGENTS.md": true, "web/agents.md": true, "CLAUDE.md": true, "CLAUDE.local.md": true, "GEMINI.md": true,
		"AGENTS.override.md": true, "skills/deploy/SKILL.md": true, "testdata/AGENTS.md": true,
		".github/copilot-instructions.md": true, ".cursor/rules/go.mdc": true,
		"README.md": false, "docs/agents-guide.md": false, "agents.go": false,
	} {
		if got := changeset.Protected(file) == changeset.Instructions; got != want {
			t.Errorf("%s: instructs agents is %v", file, got)
		}
	}
}
