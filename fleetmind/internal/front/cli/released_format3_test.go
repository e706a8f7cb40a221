package cli_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/sqlite"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

// format3 has what commit 8aa73d5 wrote: its state folder, its export, and its answers to `task get --json` and
// `outbox list --json` at the time format3At.
const format3 = "testdata/8aa73d5"

var format3At = time.Date(2026, 12, 30, 11, 0, 0, 0, time.UTC)

// format3Tasks has the tasks 00000001 and up, by title, and the step that each needs next.
var format3Tasks = []struct {
	title string
	next  task.Step
}{
	{title: "queued", next: task.StepWork},
	{title: "waiting", next: task.StepRelease},
	{title: "waiting for Start", next: task.StepRelease},
	{title: "working", next: task.StepWork},
	{title: "stalled"},
	{title: "blocked by its worker"},
	{title: "out of budget in review"},
	{title: "blocked for losing tests"},
	{title: "insisted on after losing tests", next: task.StepWork},
	{title: "sent back by a conflict", next: task.StepWork},
	{title: "checking", next: task.StepCheck},
	{title: "in review", next: task.StepReview},
	{title: "needs sign-off"},
	{title: "landing", next: task.StepLand},
	{title: "landing on an earlier reviewer's approval", next: task.StepLand},
	{title: "landing with an intent", next: task.StepLand},
	{title: "landed"},
	{title: "shipped"},
	{title: "signed off"},
	{title: "abandoned"},
}

// afterFormat3 runs a test in a copy of that state folder, with the clock at format3At.
func afterFormat3(t *testing.T, test func(upgraded)) {
	dir := t.TempDir()
	ledgertest.Must(t, os.CopyFS(local.In(dir).Path(), os.DirFS(local.In(format3).Path())))
	t.Setenv("OPENCLAW_STATE_DIR", dir)
	t.Setenv("OPENCLAW_SHELL", "")
	// A command listens for signals, and the goroutine that serves those must not start on the simulated clock.
	_, stop := signal.NotifyContext(t.Context(), os.Interrupt)
	stop()
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(format3At))
		test(upgraded{T: t, dir: dir})
	})
}

func (u upgraded) storedTask(id string) *task.Task {
	u.Helper()
	store := sqlite.New(sqlite.Path(u.dir))
	defer store.Close()
	stored, err := store.Task(u.Context(), id)
	ledgertest.Must(u, err)
	return &stored
}

// jsonValues decodes one JSON value after another.
func (u upgraded) jsonValues(data string) []any {
	u.Helper()
	var values []any
	for decoder := json.NewDecoder(strings.NewReader(data)); decoder.More(); {
		var value any
		ledgertest.Must(u, decoder.Decode(&value))
		values = append(values, value)
	}
	return withoutFormat(values)
}

// printsAllOf checks that a command still prints all the JSON of one of format3's files.
func (u upgraded) printsAllOf(file string, args ...string) {
	u.Helper()
	data, err := os.ReadFile(filepath.Join(format3, file))
	ledgertest.Must(u, err)
	was := u.jsonValues(string(data))
	is := u.jsonValues(u.run(args...))
	dropNewKeys(is, was)
	if diff := cmp.Diff(was, is); diff != "" {
		u.Errorf("%s (-released +now):\n%s", file, diff)
	}
}

func (u upgraded) hasAllOfFormat3() {
	u.printsAllOf("export.jsonl", "task", "export")
	u.printsAllOf("outbox.json", "outbox", "list", "--json")
	for i, want := range format3Tasks {
		id := fmt.Sprintf("%08d", i+1)
		u.printsAllOf("get/"+id+".json", "task", "get", "--task-id", id, "--json")
		stored := u.storedTask(id)
		next, _ := stored.Next()
		if stored.Title != want.title || next != want.next {
			u.Errorf("task %s (%s) needs the step %q; want %+v", id, stored.Title, next, want)
		}
	}
}

func TestALedgerOfFormat3OpensWhole(t *testing.T) { afterFormat3(t, upgraded.hasAllOfFormat3) }

func TestAnExportOfFormat3ImportsWhole(t *testing.T) {
	afterFormat3(t, func(u upgraded) {
		const export = format3 + "/export.jsonl"
		u.holds(u.run("task", "import", export), "57 records were there already")
		ledgertest.Must(u, os.Remove(sqlite.Path(u.dir)))
		u.holds(u.run("task", "import", export), "20 tasks and 17 receipts, with 20 plans")
		u.hasAllOfFormat3()
	})
}

func TestAPersonsWordOnLostTestsOutlivesFormat3(t *testing.T) {
	afterFormat3(t, func(u upgraded) {
		const blocked, answered, conflicted = "00000008", "00000009", "00000010"
		got := map[string]bool{}
		for _, id := range []string{blocked, answered, conflicted} {
			got[id] = u.storedTask(id).InsistedOn()
		}
		if diff := cmp.Diff(map[string]bool{blocked: false, answered: true, conflicted: false}, got); diff != "" {
			u.Errorf("insisted on (-want +got):\n%s", diff)
		}
		u.run("task", "unblock", "--task-id", blocked)
		if stored := u.storedTask(blocked); !stored.InsistedOn() || stored.Format != task.Format {
			u.Errorf("once it is unblocked, it has format %d and the cause %q", stored.Format, stored.SentBackFor)
		}
	})
}

func TestAReviewOfFormat3HoldsOnlyIfItIsTheProjectsReviewers(t *testing.T) {
	afterFormat3(t, func(u upgraded) {
		for id, want := range map[string]bool{"00000014": true, "00000015": false} {
			change := u.storedTask(id).Change
			rules := *change.Rules
			rules.GateDigests = map[task.Step]string{task.StepReview: "digest"}
			if got := change.ProvenFor(change.Proof.Base, rules); got != want {
				u.Errorf("task %s may land as it is: %t", id, got)
			}
		}
	})
}

func TestTheLocalFilesBesideFormat3AreStillRead(t *testing.T) {
	afterFormat3(t, func(u upgraded) {
		u.holds(u.run("status"), "This gateway is paused", "Spent today on this gateway: 192,000 tokens ($4.00)")
		dir := local.In(u.dir)
		id, idErr := dir.GatewayID()
		path, pathErr := dir.UserPath()
		running, runningErr := dir.Running()
		settings, settingsErr := dir.Settings()
		issues, issuesErr := dir.Issues("shop")
		ledgertest.Must(u, errors.Join(idErr, pathErr, runningErr, settingsErr, issuesErr))

		setting := local.Setting{Keys: []string{"tools", "profile"}, Existed: 2, Was: "minimal", Value: "coding"}
		want := []any{"0bb101323150", "/usr/local/bin:/usr/bin", "/srv/shop", []local.Setting{setting}, "plan-70b62820"}
		got := []any{id, path, running.Team.Projects["shop"].Repo, settings, issues[12].Plan}
		if diff := cmp.Diff(want, got); diff != "" {
			u.Errorf("(-want +got):\n%s", diff)
		}
	})
}
