package confinement_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/core/confinement"
	"github.com/clawcrew/clawcrew/core/runtimes"
)

// claudeGuard is in a sandbox, which does nothing to Claude Code's tools.
func claudeGuard() *confinement.Guard {
	g := guard()
	g.Runtime = runtimes.ClaudeCode
	g.Sandboxed = true
	return g
}

func TestClaudeCodeIsKeptToTheFolderEvenInASandbox(t *testing.T) {
	refused := map[string][]params{
		"read":           {{"file_path": "/home/me/key"}},
		"glob":           {{"pattern": "/home/*"}, {"pattern": "../*"}, {"pattern": "*", "path": "link"}},
		"grep":           {{"pattern": "x", "glob": "~/*"}},
		"notebook_edit":  {{"notebook_path": "/usr/a.ipynb"}},
		"agent":          {{"isolation": "worktree"}},
		"task":           {{"cwd": "/"}},
		"sessions_spawn": {{}},
	}
	for tool, calls := range refused {
		for _, call := range calls {
			if changes, err := claudeGuard().Call(tool, call); err == nil {
				t.Errorf("%s %v is allowed, as %v", tool, call, changes)
			}
		}
	}
}

func TestClaudeCodesOwnToolsWorkInTheFolder(t *testing.T) {
	cases := map[string]struct{ call, want params }{
		"exec":          {call: params{"command": "id"}, want: params{"command": "'launch' '-c' 'id'"}},
		"grep":          {call: params{"pattern": "a..b"}, want: params{"path": "/work/a"}},
		"notebook_edit": {call: params{"notebook_path": "n"}, want: params{"notebook_path": "/work/a/n"}},
		"todo_write":    {},
		"agent":         {},
	}
	for tool, c := range cases {
		got, err := claudeGuard().Call(tool, c.call)
		if diff := cmp.Diff(c.want, got); diff != "" || err != nil {
			t.Errorf("%s: %v (-want +got):\n%s", tool, err, diff)
		}
	}
}

func TestToolsOfOneRuntimeAreRefusedOnAnother(t *testing.T) {
	if _, err := guard().Call("todo_write", nil); err == nil {
		t.Error("the host's own runtime may use a tool of Claude Code's")
	}
}
