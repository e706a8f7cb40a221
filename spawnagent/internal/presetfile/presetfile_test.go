package presetfile

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/clawcrew/clawcrew/core/preset"
)

const whole = `---
name: auditor
description: Reads, and reports
model: a/b
thinking: high
timeoutSeconds: 120
mode: session
cleanup: keep
sandbox: require
tools:
  allow: [read, glob, write]
  deny: [write]
---

Be brief.

---
Be kind.
`

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	want := preset.Preset{
		Name:           "auditor",
		Description:    "Reads, and reports",
		Model:          "a/b",
		Thinking:       "high",
		TimeoutSeconds: new(120),
		Mode:           "session",
		Cleanup:        "keep",
		Sandbox:        "require",
		Tools: preset.Policy{
			Allow: []string{"ls", "read", "workspace_search", "write"},
			Deny:  []string{"apply_patch", "write"},
		},
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(whole)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"clean":          whole,
		"marked":         "\ufeff" + whole,
		"CRLF":           strings.ReplaceAll(whole, "\n", "\r\n"),
		"CR":             strings.ReplaceAll(whole, "\n", "\r"),
		"UTF-16":         utf16,
		"blank lines":    "\n \n" + whole,
		"pasted":         strings.NewReplacer(": ", ":\u00a0", "  ", "\u00a0\u00a0").Replace(whole),
		"trailing space": strings.Replace(whole, "\n", " \n", 13),
		"other spelling": strings.NewReplacer("tools:", "Tools:", "timeoutSeconds: 120", `timeout_seconds: "120"`, "keep", "Keep", "read,", "READ,").Replace(whole),
	} {
		file, prompt := Parse("a.md", []byte(text))
		if diff := cmp.Diff(
			want,
			file.Preset,
		); diff != "" || file.Problems != nil ||
			prompt != "Be brief.\n\n---\nBe kind." {
			t.Errorf("%s: problems %v, prompt %q\n%s", name, file.Problems, prompt, diff)
		}
	}
}

func header(lines string) []byte { return []byte("---\nname: a\n" + lines + "\n---\nWork.\n") }

func TestEachFormatsLimitsHold(t *testing.T) {
	watched := strings.Fields("apply_patch edit exec ls read sessions_spawn web_fetch write")
	all := strings.Join(watched, " ")
	for _, c := range []struct{ path, header, permits, warning string }{
		{"a.md", "color: blue", all, ""},
		{"a.md", "tools: '*'", all, ""},
		{"a.md", "tools: []", "", ""},
		{"a.md", "tools:\n  allow: []", "", ""},
		{"a.md", "tools: Grep, TodoWrite", "", "no counterpart"},
		{"a.md", "tools:\n  allow: read, ls", "ls read", ""},
		{"a.md", "tools:\n  allow: [group:fs]\n  deny: [EDIT]", "ls read write", ""},
		{"a.md", "tools: Read, Bash(git log, git diff), Edit,", "apply_patch edit read", "part of a tool"},
		{"a.md", "allowed-tools: [Read, Write]\ndisallowedTools: Write", "read", ""},
		{"a.md", "tools: Read, Write\nallowedTools: [Read, Bash]", "read", ""},
		{"a.md", "disallowedTools: Bash(rm:*), Edit, Task", "ls read web_fetch write", "part of a tool"},
		{"a.md", "tools: [read_file, glob, replace]\nmax_turns: 5", "apply_patch edit ls read", "not carried over"},
		{"a.md", "tools: [edit]", "edit", ""},
		{"a.md", "base: &safe [read]\ntools: *safe", "read", ""},
		{"a.agent.md", "tools: [edit, search, execute/runTests]", "apply_patch edit ls read write", "no counterpart"},
		{"a.md", "tools: {edit: false, bash: no, read: true}", "ls read sessions_spawn web_fetch", "sessions_send"},
		{"a.md", "mode: all\ntools: {'*': false, edit: true, read: true, write: false}", "read", ""},
		{"a.md", "permission: {edit: deny, bash: ask, webfetch: allow}", "ls read sessions_spawn web_fetch", "asks first"},
		{"a.md", "permissions:\n  bash: {'git *': allow}\n  read: {'*.env': deny}", strings.Replace(all, " read", "", 1), "part of a tool"},
		{"a.md", "permission:\n  '*': deny\n  read: allow\n  bash: {'git *': allow}", "read", "part of a tool"},
		{"a.md", "permission: deny", "", ""},
		{"a.md", "permission: allow", all, ""},
		{"a.md", "tools: Read, Bash", "exec read", "a shell can write"},
	} {
		file, _ := Parse(c.path, header(c.header))
		got := strings.Join(
			slices.DeleteFunc(slices.Clone(watched), func(tool string) bool { return !file.Tools.Permits(tool) }),
			" ",
		)
		if file.Err() != nil || got != c.permits || !strings.Contains(fmt.Sprint(file.Problems), c.warning) ||
			c.warning == "" && file.Problems != nil {
			t.Errorf("%q permits %q, want %q; problems: %v", c.header, got, c.permits, file.Problems)
		}
	}
}

func TestFields(t *testing.T) {
	for _, c := range []struct{ path, header, want string }{
		{"a.md", "name: a\ndescription: Use when: it's #1 on the list", `Description:Use when: it's #1 on the list Model:`},
		{"a.md", "description: \"Quoted\" and then more\nname: a", `Description:"Quoted" and then more Model:`},
		{"a.md", "name: a\ndescription: 'Quoted: once'", `Description:Quoted: once Model:`},
		{"a.md", "name: a\ndescription: >-\n  Two: short\n  lines", `Description:Two: short lines Model:`},
		{"a.md", "name: a", "Mode:run Cleanup:delete Sandbox:inherit"},
		{"a.md", "name: a\nmodel: [GPT-5, GPT-4.1]\nthinking: false", "Model:GPT-5 Thinking:off"},
		{"dir/Plan.Agent.MD", "", "Name:Plan "},
		{"dir/plan.md", "mode: primary", "Name:plan "},
	} {
		file, _ := Parse(c.path, []byte("---\n"+c.header+"\n---"))
		if got := fmt.Sprintf("%+v", file.Preset); file.Err() != nil || !strings.Contains(got, c.want) {
			t.Errorf("%q gives %s, want %s; problems: %v", c.header, got, c.want, file.Problems)
		}
	}
	for lines, want := range map[string]int{"timeoutSeconds: 0": 0, "timeoutSeconds: 0.2": 1, "timeout_mins: 2": 120} {
		if file, _ := Parse("a.md", header(lines)); *file.TimeoutSeconds != want {
			t.Errorf("%s gives %d", lines, *file.TimeoutSeconds)
		}
	}
}

var bomb = func() string {
	lines := []string{"k0: &k0 [x, x, x, x, x, x, x, x, x]"}
	for i := 1; i < 30; i++ {
		lines = append(lines, fmt.Sprintf("k%d: &k%[1]d [%s]", i, strings.Repeat(fmt.Sprintf("*k%d, ", i-1), 9)))
	}
	return strings.Join(lines, "\n")
}()

var faults = []struct {
	text []byte
	line int
	want string
}{
	{header("tools:\n  denny: [exec]"), 4, `did you mean "deny"`},
	{header("tools:\n  allow: [read]\n  write: false"), 5, "only allow and deny"},
	{header("tools:\n  bash: sometimes"), 4, "true or false"},
	{header("tools:"), 3, "no value"},
	{header("tools: ''"), 3, "no value"},
	{header("tools: {}"), 3, "no value"},
	{header("tools:\n  allow:"), 4, "no value"},
	{header("tools:\n  - {deny: write}"), 4, "list of tools' names"},
	{header("tools:\n  deny: write exec"), 4, "commas"},
	{header("disallowedTools: Write; Bash"), 3, "commas"},
	{header("tools: Read\ndeny: [write]"), 4, "top level"},
	{header("tool: Read"), 3, `did you mean "tools"`},
	{header("disalowedTools: Write"), 3, `did you mean "disallowedTools"`},
	{header(" tools: Read"), 3, "not valid YAML"},
	{header("tools: Read\ntools: Write"), 4, "repeated"},
	{header("tools: Read\nTools: Write"), 4, "repeated"},
	{header("tools:\n  deny: [write]\n  deny: [exec]"), 5, "repeated"},
	{header("<<: {tools: Read}"), 3, "merge key"},
	{header("permission:\n  bash: never"), 4, "allow, ask or deny"},
	{header("permission:"), 3, "allow, ask or deny"},
	{header("permissions:\n  - {action: edit, effect: deny, unless: tidy}"), 4, "action, resource and effect"},
	{header("permissions: [edit]"), 3, "action, resource and effect"},
	{header("deny_network: true"), 3, "reads like a limit"},
	{header("networkAccess: false"), 3, "reads like a limit"},
	{header("bash: false"), 3, "reads like a limit"},
	{header("role: Read-Only"), 3, "reads like a limit"},
	{header("maxBudgetUsd: 2"), 3, "reads like a limit"},
	{header("security:\n  paths:\n    - forbidden: [/etc]"), 5, "reads like a limit"},
	{header("metadata:\n  read_only: true"), 4, "reads like a limit"},
	{header("raedonly: true"), 3, `did you mean "readonly"`},
	{header("readonly: mostly"), 3, "true or false"},
	{header("readonly:"), 3, "true or false"},
	{header("permissionMode: careful"), 3, "must be one of"},
	{header("sandbox_mode: strict"), 3, "must be one of"},
	{header("features: {undo: false}"), 3, "may be a limit"},
	{header("tools: Read Grep"), 3, "put commas between"},
	{header("tools: [Read; Grep]"), 3, "put commas between"},
	{header("tools: Bash(git log) Read"), 3, "put commas between"},
	{header("hooks: ./hooks.json"), 3, "written out"},
	{header("timeout: 30"), 3, "no unit"},
	{header("toolAliases: {a: b}"), 3, "renames tools"},
	{header("prompt: '{file:./p.txt}'"), 3, "another file"},
	{header("agents:"), 3, "no value"},
	{header("mode: forever"), 3, "run or session"},
	{header("sandbox: true"), 3, "inherit or require"},
	{header("timeoutSeconds: 2m"), 3, "number"},
	{header("timeoutSeconds: -1"), 3, "number"},
	{header("tools:\n\tallow: [read]"), 4, "not valid YAML"},
	{header("--- # more\ntools: Read"), 3, "second document"},
	{header("description: |\n  Above\n  ---\n  Below\ntools: Read"), 5, "indented ---"},
	{header(bomb), 1, "aliases"},
	{header("self: &self [*self]"), 1, "aliases"},
	{header("description: caf\xe9"), 3, "not UTF-8"},
	{header("x: \x00"), 1, "binary"},
	{[]byte("---\nname: a\ntools: Read\n\nWork."), 1, "never closed"},
	{[]byte("# Title\n\n---\nname: a\ntools: Read\n---\n"), 1, "first thing"},
	{[]byte("name: a\ntools: Read\n---\n"), 1, "first thing"},
	{[]byte("+++\nname = 'a'\n+++\n"), 1, "first thing"},
}

func TestAFaultGivesItsLineAndKeepsTheName(t *testing.T) {
	for _, c := range faults {
		file, _ := Parse("other.md", c.text)
		if err := file.Err(); err == nil || err.Line != c.line || !strings.Contains(err.Message, c.want) ||
			file.Name != "a" {
			t.Errorf("%.60q: got %v and the name %q; want line %d, %q", c.text, err, file.Name, c.line, c.want)
		}
	}
	for text, want := range map[string]string{"": "empty", "---\ndescription: x\n---\n": "no name", "---\n- a\n---\n": "map of keys"} {
		if file, _ := Parse(
			"other.md",
			[]byte(text),
		); !strings.Contains(fmt.Sprint(file.Err()), want) ||
			file.Stem != "other" {
			t.Errorf("%q: got %+v", text, file)
		}
	}
}

func TestProseIsNotAPreset(t *testing.T) {
	for _, text := range []string{"# Agents\n\nOne file each.\n\n---\n\nMore.", "# Format\n\n```md\n---\nname: a\n---\n```\n", "- name: a list\n"} {
		if file, _ := Parse("README.md", []byte(text)); file != nil {
			t.Errorf("%q gives %+v", text, file)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(whole))
	for _, c := range faults {
		f.Add(c.text)
	}
	for _, c := range limitCases {
		f.Add([]byte(c.header))
	}
	f.Add([]byte(codexAgent))
	f.Fuzz(func(t *testing.T, data []byte) {
		if file, _ := Parse(
			"a.toml",
			slices.Concat([]byte("name = 'a'\nsandbox_mode = 'read-only'\n"), data),
		); file != nil && file.Err() == nil &&
			file.Tools.Permits("write") {
			t.Error("a read-only Codex agent may write")
		}
		file, _ := Parse("a.md", data)
		if file != nil && file.Err() == nil && file.Name == "" {
			t.Error("a preset with no name loaded")
		}
		// Whatever else a header holds, it cannot undo a denial.
		file, _ = Parse(
			"a.md",
			slices.Concat([]byte("---\nname: a\ndisallowedTools: [Write]\n"), data, []byte("\n---\n")),
		)
		if file.Err() == nil && file.Tools.Permits("write") {
			t.Error("write is permitted")
		}
	})
}
