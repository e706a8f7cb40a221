package engine_test

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/roster"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine"
	"github.com/clawcrew/clawcrew/fleetmind/internal/notify"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
	"github.com/clawcrew/clawcrew/fleetmind/internal/taskgit"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
	"github.com/clawcrew/clawcrew/tools/verify/judge"
)

// workshop is a rig with a real repository, whose workers each run a script in their folder. It runs in real time.
type workshop struct {
	*rig
	project *project.Project
	scripts sync.Map // task id → chan string
}

// check passes unless a text file says red. It logs each run, outside the copy.
const check = `echo run >> "$(cat log-path)"; sh test.sh`

func newWorkshop(t *testing.T, f func(testing.TB) *ledgertest.Fixture, adjust ...func(*project.Project)) *workshop {
	t.Parallel()
	return openWorkshop(t, f(t), adjust...)
}

func openWorkshop(t testing.TB, f *ledgertest.Fixture, adjust ...func(*project.Project)) *workshop {
	w := &workshop{rig: newRig(t, f)}
	w.project = &project.Project{
		Repo: taskgit.Repo{
			Dir:     filepath.Join(t.TempDir(), "café shop"),
			Branch:  "main",
			Home:    string(w.dir),
			Project: "demo",
			Protect: []string{"Makefile"},
		},
		AutoMerge: true,
		Policy: judge.Policy{
			Protect: []string{"Makefile"},
			Checks:  []string{check},
			Timeout: time.Minute,
			Tests:   []string{"test.sh", "tests/**"},
		},
	}
	w.project.Access.WritePaths = []string{w.project.Repo.Dir} // The checks report to the tests through its .git.
	must(t, os.Mkdir(w.project.Repo.Dir, 0o700))
	w.sh(
		`git init -q -b main; printf '# The tests.\n! grep -H red *.txt\n' > test.sh; echo one > a.txt; echo 'built' > .gitignore
		mkdir tests; echo 1 > tests/data; echo "$PWD/.git/checks.log" > log-path; git add .; git commit -qm Start`,
	)
	for _, change := range adjust {
		change(w.project)
	}
	w.Team.Projects = map[string]roster.Project{"demo": {Repo: w.project.Repo.Dir}}
	w.OnTurn = w.play
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(w.Logged)
		}
	})
	return w
}

func shell(dir, script string) (string, error) {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, append(
		os.Environ(),
		"GIT_AUTHOR_NAME=Owner",
		"GIT_AUTHOR_EMAIL=owner@localhost",
		"GIT_COMMITTER_NAME=Owner",
		"GIT_COMMITTER_EMAIL=owner@localhost",
	)
	out, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

// sh runs a script as the repository's owner.
func (w *workshop) sh(script string) string {
	w.t.Helper()
	out, err := shell(w.project.Repo.Dir, script)
	if err != nil {
		w.t.Fatalf("%s: %v: %s", script, err, out)
	}
	return out
}

// play runs the task's next script, once there is one, and ships, with the summary that a comment at its end gives.
func (w *workshop) play(ctx context.Context, turn *turn) (string, error) {
	var summary string
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case script := <-w.next(turn.TaskID):
		_, summary, _ = strings.Cut(script, "# summary: ")
		if out, err := shell(turn.Folder, script); err != nil {
			w.t.Errorf("%s: %v: %s", script, err, out)
		}
	}
	worker := strings.TrimSuffix(turn.AgentID, "-agent")
	_, err := w.ownLedger().
		Do(context.WithoutCancel(ctx), task.Actor{Name: turn.AgentID, Agent: true, Worker: worker, Roles: []task.Role{task.AsWorker}},
			turn.TaskID, task.Move{Action: task.Ship, Worker: worker, Note: cmp.Or(summary, "All done.")})
	return "", err
}

func (w *workshop) next(id string) chan string {
	scripts, _ := w.scripts.LoadOrStore(id, make(chan string, 10))
	return scripts.(chan string)
}

// delegate adds a task whose worker runs a script in each of its turns.
func (w *workshop) delegate(adjust func(*task.Draft), scripts ...string) string {
	w.t.Helper()
	d := ledgertest.Draft()
	if d.Context = (&task.DeliveryContext{Route: phone}); adjust != nil {
		adjust(&d)
	}
	t, _, err := w.Delegate(w.t.Context(), pmAgent, d)
	must(w.t, err)
	for _, script := range scripts {
		w.next(t.ID) <- script
	}
	return t.ID
}

func (w *workshop) engine(adjust ...func(*engine.Engine)) service {
	return w.worker(append([]func(*engine.Engine){func(e *engine.Engine) {
		quick := task.Backoff{First: 50 * time.Millisecond, Max: 200 * time.Millisecond}
		e.Projects, e.SweepEvery, e.WatchEvery, e.Retry, e.Run.Backoff = map[string]*project.Project{
			"demo": w.project,
		}, quick.Max, quick.Max, quick, quick
	}}, adjust...)...)
}

// open starts both services.
func (w *workshop) open(adjust ...func(*engine.Engine)) service {
	chat := notify.NewChat(w.Host)
	p := notify.New(w.ownLedger(), chat)
	chat.Gap, p.SweepEvery = 0, 100*time.Millisecond
	w.run(p.Serve)
	return w.engine(adjust...)
}

func (w *workshop) until(id, what string, holds func(*task.Task) bool) (t *task.Task) {
	w.t.Helper()
	ledgertest.Until(w.t, "task "+id+" "+what, func() bool {
		if t = w.Task(id); holds(t) {
			return true
		}
		time.Sleep(20 * time.Millisecond)
		return false
	})
	return t
}

func (w *workshop) reaches(id string, stage task.Stage) *task.Task {
	w.t.Helper()
	return w.until(id, "to be "+string(stage), func(t *task.Task) bool { return t.Stage() == stage })
}

// woken waits for a task's nth turn.
func (w *workshop) woken(id string, n int) (found *turn) {
	w.t.Helper()
	ledgertest.Until(w.t, "a turn of "+id, func() bool {
		left := n
		for _, turn := range w.Turns() {
			if turn.TaskID == id {
				if left--; left == 0 {
					found = turn
				}
			}
		}
		return found != nil
	})
	return found
}

func (w *workshop) told(words string) string {
	w.t.Helper()
	ledgertest.Until(w.t, "a post saying "+words, func() bool { return len(w.saying(words)) > 0 })
	return w.saying(words)[0].Text
}

func (w *workshop) checksRun() int {
	return strings.Count(w.sh("cat .git/checks.log 2>/dev/null || true"), "run")
}

func needsSignoff(d *task.Draft) { d.Lifecycle = task.RequiresSignoff }

// withRemote makes the repository a clone of a bare one beside it.
func (w *workshop) withRemote() (origin string) {
	origin, w.project.Repo.Remote = filepath.Join(w.t.TempDir(), "origin.git"), "origin"
	w.sh("git clone -q --bare . '" + origin + "'; git remote add origin '" + origin + "'")
	return origin
}

// putAway waits until an ended task's folder, and all that the store had for it, are gone.
func (w *workshop) putAway(id string) {
	w.t.Helper()
	w.until(id, "to be put away", func(t *task.Task) bool {
		_, err := os.Stat(w.project.Repo.Folder(id))
		return !t.Open() && err != nil && !slices.Contains(w.project.Repo.Store().OpenIDs(), id)
	})
}

// in runs a script in a task's folder.
func (w *workshop) in(id, script string) string {
	w.t.Helper()
	return w.sh("cd '" + w.project.Repo.Folder(id) + "'; " + script)
}

// signOff waits until a task needs a person, and approves it.
func (w *workshop) signOff(id string) {
	w.t.Helper()
	w.reaches(id, task.StageSignoff)
	w.as(person, id, task.Move{Action: task.Signoff})
}

// landedFiles waits for a task to land, and lists the files that its commit changes.
func (w *workshop) landedFiles(id string) []string {
	w.t.Helper()
	return strings.Fields(w.sh("git show --format= --name-only " + w.reaches(id, task.StageMerged).Landed()))
}

// held waits until a task is held up, and returns what the chat is told.
func (w *workshop) held(id string) string {
	w.t.Helper()
	return w.told("Task " + id + " is held up")
}

func checking(lines ...string) func(*project.Project) {
	return func(p *project.Project) { p.Policy.Checks = lines }
}
