package preset

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/toolpolicy"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func TestNamesTranslate(t *testing.T) {
	for _, c := range []struct {
		entries string
		dialect Dialect
		want    string
		warns   bool
	}{
		{"Read read_file read_many_files read/readFile READ", Unclear, "read", false},
		{"LS list list_directory", Unclear, "ls", false},
		{"Glob search/fileSearch", Unclear, "ls workspace_search", false},
		{"Grep grep_search search_file_content", Unclear, "workspace_search", false},
		{"read @builtin/read", Kiro, "read ls workspace_search", false},
		{"write fs_write", Kiro, "write edit apply_patch", false},
		{"@notes/get", Kiro, "notes__get", false},
		{"@notes", Kiro, "notes__*", false},
		{"Bash(git:*) Bash(git*)", Unclear, "workspace_git", true},
		{"Write write_file edit/createFile", Unclear, "write", false},
		{"Edit MultiEdit replace patch", Unclear, "edit apply_patch", false},
		{"edit editFiles edit/editFiles edit/*", Copilot, "write edit apply_patch", false},
		{"edit", OpenCode, "write edit apply_patch", false},
		{"edit Edit", Native, "edit", false},
		{"edit", Unclear, "edit", false},
		{"Bash Bash(*) run_shell_command execute runCommands execute/runInTerminal shell", Unclear, "exec process", false},
		{"WebFetch fetch web/fetch", Unclear, "web_fetch", false},
		{"WebSearch google_web_search", Unclear, "web_search", false},
		{"Task Agent agent agent/runSubagent", Unclear, "sessions_spawn sessions_yield subagents", false},
		{"search codebase search/codebase", Copilot, "read ls workspace_search", false},
		{"mcp__notes__get notes/get notes__get", Unclear, "notes__get", false},
		{"mcp__notes mcp__notes__* notes/*", Unclear, "notes__*", false},
		{"mcp_notes_get_all", Unclear, "notes__get_all mcp_notes_get_all", false},
		{"docs.example/*", Copilot, "docs-example__*", false},
		{"cron", Native, "automations", false},
		{"web_*", Native, "web_*", false},
		{"workspace_*", Native, "workspace_*", false},
		{"TodoWrite NotebookEdit Skill execute/runTests read/problems runCommands/terminalLastCommand", Unclear, "", true},
		{"Bash(npm:*) Bash(github:*) Read(git:*) Read(./docs/**) Task(worker)", Unclear, "", true},
		{"diffs", Native, "diffs", true},
	} {
		for entry := range strings.FieldsSeq(c.entries) {
			tools, warning := Allowed(entry, c.dialect)
			if strings.Join(tools, " ") != c.want || (warning != "") != c.warns {
				t.Errorf("%s allows %q with warning %q; want %q", entry, tools, warning, c.want)
			}
		}
	}
	if _, warning := Allowed("wirte", Native); !strings.HasSuffix(warning, `"write"`) {
		t.Errorf("no nearest name in %q", warning)
	}
}

func TestDenyingAToolDeniesItsTwins(t *testing.T) {
	for _, c := range []struct {
		entry   string
		dialect Dialect
		want    string
	}{
		{"bash", Native, "code_execution exec process terminal"},
		{"Bash(rm:*)", Unclear, "code_execution exec process terminal"},
		{"execute/runTests", Copilot, "code_execution exec process terminal"},
		{"ex*", Native, "code_execution ex* process terminal"},
		{"write", Native, "apply_patch write"},
		{"edit", Native, "apply_patch edit"},
		{"edit", Unclear, "apply_patch edit write"},
		{"write", Unclear, "apply_patch edit write"},
		{"Write", Unclear, "apply_patch write"},
		{"Write", OpenCode, "apply_patch edit write"},
		{"Bash(git log:*)", Unclear, "code_execution exec process terminal workspace_git"},
		{"bas*", OpenCode, "bas* code_execution exec process terminal"},
		{"notes_erase", OpenCode, "notes__erase notes_erase"},
		{"Task", Unclear, "sessions_spawn sessions_yield spawn_agent subagents"},
	} {
		if tools, _ := Denied(c.entry, c.dialect); strings.Join(tools, " ") != c.want {
			t.Errorf("%s denies %q, want %q", c.entry, tools, c.want)
		}
	}
}

var (
	anyTool = rapid.SampledFrom(append(CoreTools(), "diffs", "notes__get", "notes__erase", SearchTool, GitTool))
	anyName = rapid.OneOf(
		anyTool,
		rapid.SampledFrom([]string{"*", "web_*", "*e*", "notes__*", MCPTools, toolpolicy.PluginTools}),
	)

	anyPolicy = rapid.Custom(func(t *rapid.T) Policy {
		policy := Policy{Deny: rapid.SliceOfN(anyName, 0, 3).Draw(t, "deny")}
		if rapid.Bool().Draw(t, "has an allow list") {
			policy.Allow = append([]string{}, rapid.SliceOfN(anyName, 0, 30).Draw(t, "allow")...)
		}
		return policy
	})
)

func TestWhatANameAllowsItAlsoDenies(t *testing.T) {
	names := slices.Concat(knownNames, []string{"edit", "Edit", "mcp__notes", "notes/get", "edit/other", "execute/*"})
	for name := range foreignNames {
		names = append(names, name)
	}
	for _, name := range names {
		for dialect := range Kiro + 1 {
			allowed, _ := Allowed(name, dialect)
			denied, _ := Denied(name, dialect)
			for _, tool := range allowed {
				if !slices.Contains(denied, tool) {
					t.Errorf("%s allows %s and does not deny it", name, tool)
				}
			}
		}
	}
}

func TestADescendantNeverHasMore(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		parent := Limits(rapid.SliceOfN(anyPolicy, 0, 3).Draw(t, "parent"))
		child := append(slices.Clone(parent), anyPolicy.Draw(t, "own"))
		for _, tool := range append(CoreTools(), "diffs", "notes__get") {
			if child.Permits(tool) && !parent.Permits(tool) {
				t.Fatalf("the child gained %s", tool)
			}
		}
	})
}

func TestReadOnlyOnlyNarrowsAndLeavesNoWayToChangeAnything(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		policy := anyPolicy.Draw(t, "policy")
		narrowed := policy.ReadOnly()
		for _, tool := range slices.Concat(CoreTools(), WorkspaceTools(), []string{"diffs", "notes__get", "spawn_agent"}) {
			if want := policy.Permits(tool) && slices.Contains(readOnlyTools, tool); narrowed.Permits(tool) != want {
				t.Fatalf("%s is permitted: want %t", tool, want)
			}
		}
		changesThings := slices.Concat(writing, shell, delegating, []string{"message", "sessions_send", "browser"})
		if slices.ContainsFunc(changesThings, narrowed.Permits) {
			t.Fatalf("%+v can change something", narrowed)
		}
	})
}

func TestWorkspaceToolsNeedRead(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		policy := anyPolicy.Draw(t, "policy")
		if !policy.Permits("read") && slices.ContainsFunc(WorkspaceTools(), policy.Permits) {
			t.Fatal("one is permitted without read")
		}
	})
}

func TestExactlyThePermittedToolsAreVisible(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		has := map[string]bool{"diffs": rapid.Bool().Draw(t, "the parent has diffs")}
		for _, tool := range CoreTools() {
			has[tool] = tool != "exec"
		}
		limits := Limits{Ceiling(has, nil), anyPolicy.Draw(t, "preset")}
		visible := limits.Visible()
		for tool := range has {
			if toolpolicy.MatchesAny(visible, tool) != limits.Permits(tool) {
				t.Fatalf("%s is permitted: %t, but the list is %q", tool, limits.Permits(tool), visible)
			}
		}
		if limits.Permits("notes__get") && !toolpolicy.MatchesAny(visible, "notes__get") &&
			!slices.Contains(limits[1].Allow, "*e*") {
			t.Fatalf("notes__get is permitted and hidden by %q", visible)
		}
	})
}

func TestCeilingPassesUnnamedMCPToolsOnlyForAParentWithAllItsTools(t *testing.T) {
	has := map[string]bool{"read": true, "write": false, "computer": false, "notes__get": true, "notes__erase": false}
	whole, narrowed := Ceiling(has, []string{"read", "unasked", "computer"}), Ceiling(has, []string{"read", "write"})
	for tool, want := range map[string][2]bool{
		"read": {true, true}, "write": {}, "diffs": {}, "notes__get": {true, true}, "notes__erase": {}, "notes__other": {true, false},
	} {
		if got := [2]bool{whole.Permits(tool), narrowed.Permits(tool)}; got != want {
			t.Errorf("%s: got %v, want %v", tool, got, want)
		}
	}
}

func TestLoopholes(t *testing.T) {
	for _, c := range []struct {
		policy Policy
		want   int
	}{
		{Policy{}, 0},
		{Policy{Allow: []string{"read"}}, 0},
		{Policy{Allow: []string{"read", "exec"}}, 1},
		{Policy{Allow: []string{"read", "sessions_send"}}, 1},
		{Policy{Deny: []string{"write"}}, 2},
	} {
		if got := c.policy.Loopholes(); len(got) != c.want {
			t.Errorf("%+v has %q", c.policy, got)
		}
	}
}

func TestDistance(t *testing.T) {
	for pair, want := range map[[2]string]int{{"write", "wirte"}: 1, {"deny", "denny"}: 1, {"", "abc"}: 3, {"kitten", "sitting"}: 3, {"same", "same"}: 0} {
		if got := [2]int{Distance(pair[0], pair[1]), Distance(pair[1], pair[0])}; got != [2]int{want, want} {
			t.Errorf("%q: got %v, want %d", pair, got, want)
		}
	}
}

func TestModelAliases(t *testing.T) {
	aliases := map[string]string{"sonnet": "a/b", "Haiku": "Inherit", "a/old": "a/new"}
	var got []string
	for _, model := range []string{"", "Sonnet", "haiku", "a/old", "opus", "INHERIT"} {
		got = append(got, Preset{Model: model}.ModelWith(aliases))
	}
	if diff := cmp.Diff([]string{"", "a/b", Inherit, "a/new", "opus", Inherit}, got); diff != "" {
		t.Error(diff)
	}
}
