package cli_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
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
	"github.com/clawcrew/clawcrew/fleetmind/internal/front/plugin"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/sqlite"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

// released has what commit ea96132 wrote: its state folder, its export, and its
// answers to `task get --json` and `outbox list --json` at the time releasedAt.
const released = "testdata/ea96132"

var releasedAt = time.Date(2026, 12, 1, 11, 0, 0, 0, time.UTC)

// releasedTasks has the tasks 00000001 and up, by title, and the step that each needs next.
var releasedTasks = []struct {
	title string
	stage task.Stage
	next  task.Step
}{
	{"queued", task.StageQueued, task.StepWork},
	{"waiting", task.StageWaiting, task.StepRelease},
	{"working", task.StageWorking, task.StepWork},
	{"stalled", task.StageWorking, ""},
	{"blocked by its worker", task.StageBlocked, ""},
	{"blocked by its budget", task.StageBlocked, ""},
	{"blocked by its rounds", task.StageBlocked, ""},
	{"sent back by its checks", task.StageWorking, task.StepWork},
	{"checking", task.StageChecking, task.StepCheck},
	{"in review", task.StageReview, task.StepReview},
	{"needs sign-off in a repository", task.StageSignoff, ""},
	{"needs sign-off outside a repository", task.StageSignoff, ""},
	{"landing without an intent", task.StageLanding, task.StepLand},
	{"landing with an intent", task.StageLanding, task.StepLand},
	{"shipped", task.StageShipped, ""},
	{"signed off", task.StageSignedOff, ""},
	{"merged outside a repository", task.StageMerged, ""},
	{"landed", task.StageMerged, ""},
	{"not landed", task.StageNotLanded, ""},
	{"abandoned", task.StageAbandoned, ""},
	{"shipped again by another tool while it was landing", task.StageChecking, task.StepCheck},
	{"waiting for an abandoned task", task.StageWaiting, task.StepRelease},
	{"signed off by another tool", task.StageSignoff, ""},
}

// upgraded is a state folder that this release has been started on.
type upgraded struct {
	*testing.T
	dir string
}

// afterUpgrade runs a test in a copy of the released state folder, with the clock at releasedAt.
func afterUpgrade(t *testing.T, test func(upgraded)) {
	dir := t.TempDir()
	ledgertest.Must(t, os.CopyFS(local.In(dir).Path(), os.DirFS(local.In(released).Path())))
	t.Setenv("OPENCLAW_STATE_DIR", dir)
	t.Setenv("OPENCLAW_SHELL", "")
	// A command listens for signals, and the goroutine that serves those must not start on the simulated clock.
	_, stop := signal.NotifyContext(t.Context(), os.Interrupt)
	stop()
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(releasedAt))
		test(upgraded{t, dir})
	})
}

// run runs a command, and returns what it printed.
func (u upgraded) run(args ...string) string {
	u.Helper()
	var out, errs bytes.Buffer
	if plugin.New().Run(u.Context(), args, &bridge.Console{Out: &out, Err: &errs}) != 0 ||
		strings.Contains(errs.String(), "warning") {
		u.Fatalf("%q: %s", args, &errs)
	}
	return out.String()
}

func (u upgraded) holds(text string, parts ...string) {
	u.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			u.Errorf("no %q in:\n%s", part, text)
		}
	}
}

// answersAsBefore checks that a command still prints all the JSON of a released file.
func (u upgraded) answersAsBefore(file string, args ...string) {
	u.Helper()
	text, err := os.ReadFile(filepath.Join(released, file))
	ledgertest.Must(u, err)
	var was, is any
	ledgertest.Must(u, json.Unmarshal(text, &was))
	ledgertest.Must(u, json.Unmarshal([]byte(u.run(args...)), &is))
	dropNewKeys(is, was)
	if diff := cmp.Diff(was, is); diff != "" {
		u.Errorf("%s (-released +now):\n%s", file, diff)
	}
}

// dropNewKeys removes from a JSON value the keys that an earlier one did not have.
func dropNewKeys(value, earlier any) {
	switch value := value.(type) {
	case map[string]any:
		object, _ := earlier.(map[string]any)
		for key := range value {
			if was, found := object[key]; found {
				dropNewKeys(value[key], was)
			} else {
				delete(value, key)
			}
		}
	case []any:
		list, _ := earlier.([]any)
		for i := range min(len(value), len(list)) {
			dropNewKeys(value[i], list[i])
		}
	}
}

func (u upgraded) hasEveryTaskAsItWas() {
	for i := range releasedTasks {
		id := fmt.Sprintf("%08d", i+1)
		u.answersAsBefore("get/"+id+".json", "task", "get", "--task-id", id, "--json")
	}
	u.answersAsBefore("outbox.json", "outbox", "list", "--json")
	u.holds(
		u.run("status"),
		"Needs you (9)",
		"sign-off: 00000011",
		"sign-off: 00000012",
		"sign-off: 00000023",
		"question: 00000005",
		"stalled: 00000004",
		"stalled: 00000007",
		"stalled: 00000019",
		"stalled: 00000022",
		"budget: 00000006",
	)
	u.holds(u.run("task", "export"), "Use the blue one.")

	l := ledger.New(sqlite.New(sqlite.Path(u.dir)), slog.New(slog.DiscardHandler))
	defer l.Close()
	for i, want := range releasedTasks {
		t, err := l.Get(u.Context(), fmt.Sprintf("%08d", i+1))
		ledgertest.Must(u, err)
		next, due := t.Next()
		if t.Title != want.title || t.Stage() != want.stage || next != want.next || due.IsZero() != (next == "") ||
			due.After(releasedAt) {
			const format = "task %s (%s) is %q, with the step %q due at %v; want %+v"
			u.Errorf(format, t.ID, t.Title, t.Stage(), next, due, want)
		}
	}
}

func TestReleasedLedgerKeepsATaskInEveryStage(t *testing.T) {
	afterUpgrade(t, upgraded.hasEveryTaskAsItWas)
}

func TestReleasedExportKeepsATaskInEveryStage(t *testing.T) {
	afterUpgrade(t, func(u upgraded) {
		ledgertest.Must(u, os.Remove(sqlite.Path(u.dir)))
		u.holds(u.run("task", "import", released+"/export.jsonl"), "23 tasks", "26 receipts")
		u.hasEveryTaskAsItWas()
	})
}

func TestReleasedExportAddsNothingToItsOwnLedger(t *testing.T) {
	afterUpgrade(t, func(u upgraded) {
		u.holds(u.run("task", "import", released+"/export.jsonl"), "49 records were there already")
	})
}

func TestReleasedTasksGoOnFromWhereTheyWere(t *testing.T) {
	afterUpgrade(t, func(u upgraded) {
		for _, move := range []struct {
			command, id string
			stage       task.Stage
		}{
			{"unblock", "00000005", task.StageWorking},
			{"signoff", "00000011", task.StageLanding},
			{"signoff", "00000012", task.StageSignedOff},
			{"merge", "00000015", task.StageMerged},
			{"unblock", "00000022", task.StageQueued},
			{"signoff", "00000023", task.StageLanding},
		} {
			u.run("task", move.command, "--task-id", move.id)
			u.holds(u.run("task", "get", "--task-id", move.id, "--json"), fmt.Sprintf(`"stage": %q`, move.stage))
		}
	})
}

func TestReleasedLocalFilesAreStillRead(t *testing.T) {
	afterUpgrade(t, func(u upgraded) {
		u.holds(u.run("status"), "This gateway is paused", "Spent today on this gateway: 273,000 tokens ($1.37)")
		u.holds(u.run("resume"), "Resumed")
		// Only running.json knows the workers, and that this project has a repository.
		create := strings.Fields("task create --task-id 000000aa --project shop --delegated-by pm")
		u.holds(
			u.run(append(create, "--dod", "It works.")...),
			"pixel",
		)
		u.run("task", "ack", "--task-id", "000000aa", "--worker", "pixel")
		u.run("task", "ship", "--task-id", "000000aa", "--worker", "pixel")
		u.holds(u.run("task", "get", "--task-id", "000000aa", "--json"), `"stage": "checking"`)

		id, err := local.In(u.dir).GatewayID()
		if id != "e54de6243dd9" || err != nil {
			u.Errorf("the gateway's id is %q: %v", id, err)
		}
	})
}
