package spawnagent

import (
	"os"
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
			var err error
			if c.byPlugin {
				_, err = g.Invoke(t.Context(), "agent:main:main", "probe_session", object{"key": session, "message": words})
			} else {
				_, err = g.Turn(t.Context(), session, words)
			}
			suite.Must(t, err)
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
