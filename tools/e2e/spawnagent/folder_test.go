package spawnagent

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/clawcrew/clawcrew/tools/e2e/suite"
	"github.com/clawcrew/clawcrew/tools/internal/gateway"
	"github.com/clawcrew/clawcrew/tools/internal/standin"
)

// newFolder is outside every workspace, and has a sample.txt that names it.
func newFolder(t *testing.T, g *gateway.Gateway) string {
	t.Helper()
	dir := filepath.Join(g.Dir, unique("folder"))
	writeFile(t, filepath.Join(dir, "sample.txt"), "the sample of "+dir)
	return dir
}

// The host gives a session its folder as its workspace in a run that a plugin
// starts, and only as its working folder in a turn by HTTP.
func TestChildWorksInItsParentsFolder(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ byPlugin, readOnly bool }{
		"in a plugin's run": {true, false}, "read-only in a plugin's run": {true, true}, "read-only by HTTP": {false, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := shared.Get(t)
			dir, session := newFolder(t, g), newSession()
			stored := object{"spawnedCwd": dir}
			if c.readOnly {
				stored["permissionMode"], stored["sessionRoot"] = "read-only", dir
			}
			sessionEntry(t, g, session, stored)
			task := newTask(g, read(), write("made"), standin.Use("exec", object{"command": "touch run"}),
				standin.Use("read", object{"path": filepath.Join(g.Workspace, "sample.txt")}))
			// The preset lies in the agent's workspace, and not in the folder.
			words := endingTask(g, spawn(newPreset(t, g, ""), task))
			if c.byPlugin {
				speakTo(t, g, session, words)
			} else {
				_, err := g.Turn(t.Context(), session, words)
				suite.Must(t, err)
			}
			accepted(t, atStep(t, g, words, 1).Results()[0])

			results := atStep(t, g, task, 1).Results()
			suite.Holds(t, results[0], "the sample of "+dir)
			for _, file := range []string{"made", "run"} {
				if _, err := os.Stat(filepath.Join(dir, file)); (err != nil) != c.readOnly {
					t.Errorf("looking for %s gives %v: %q", file, err, results)
				}
			}
			if readOutside := results[3] == sample; readOutside == c.readOnly {
				t.Errorf("reading outside the folder gives %q", results[3])
			}
		})
	}
}

// A Codex agent that may write in its folder, started in another, once as it is and once read-only.
func TestCodexAgentWorksInTheFolderThatItIsGiven(t *testing.T) {
	t.Parallel()
	g := shared.Get(t)
	name, dir, outside := unique("preset"), newFolder(t, g), unique("file")
	writeFile(
		t,
		filepath.Join(g.Workspace, ".codex", "agents", name+".toml"),
		"name = '"+name+"'\nmodel = 'opus'\nsandbox_mode = 'workspace-write'\ndeveloper_instructions = '"+promptOf(
			name,
		)+"'\n",
	)
	commit := exec.Command(
		"sh",
		"-ec",
		"git init -q; git add .; git -c user.name=Tester -c user.email=tester@example.invalid commit -qm First; echo ' changed' >> sample.txt",
	)
	commit.Dir, commit.Env = dir, g.Env
	suite.Must(t, commit.Run())

	search := func(args object) standin.Reply { return standin.Use("workspace_search", args) }
	writer := newTask(g, write("made"), write(filepath.Join(g.Workspace, outside)))
	reader := newTask(g, write("refused"), search(object{"pattern": "sample of"}), search(object{"path": g.Workspace}),
		standin.Use("workspace_git", object{"command": "diff"}))
	plain, relative := newTask(g, read()), filepath.Join("..", filepath.Base(dir))
	last, err := g.Play(t.Context(), newSession(), unique("turn"), together(
		standin.Use("spawn_agent", object{"agent": name, "task": writer, "cwd": dir, "readOnly": false}),
		standin.Use("spawn_agent", object{"agent": name, "task": reader, "cwd": relative, "readOnly": true}),
		standin.UseDeferred("sessions_spawn", object{"task": plain})))
	suite.Must(t, err)
	suite.Holds(t, last.Results()[0], "accepted", "a shell only in a sandbox")
	lacks(t, last, "workspace_search", "workspace_git")
	lacks(t, atStep(t, g, plain, 0), "workspace_search", "workspace_git")

	child := atStep(t, g, writer, 1)
	lacks(t, child, "exec", "process")
	suite.Holds(t, child.System(), promptOf(name))
	results := atStep(t, g, reader, 1).Results()
	suite.Holds(t, results[1], "sample.txt:1: the sample of "+dir)
	suite.Holds(t, results[2], "outside the working folder")
	suite.Holds(t, results[3], "+the sample of "+dir+" changed")
	if !wrote(g, filepath.Join(relative, "made")) || wrote(g, outside) || wrote(g, filepath.Join(relative, "refused")) {
		t.Errorf("only the first write should have worked: %q, %q", child.Results(), results[0])
	}
}
