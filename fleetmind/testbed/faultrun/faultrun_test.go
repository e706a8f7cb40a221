package faultrun

import (
	"os"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/forgetest"
	"github.com/clawcrew/clawcrew/tools/verify/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.RunIfLauncher()
	ServeRelay()
	status := m.Run()
	forgetest.Stop()
	os.Exit(status)
}

func run(t *testing.T, options Options) *Report {
	t.Helper()
	t.Parallel()
	report, err := Run(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestNothingIsLostUnderFaults(t *testing.T) {
	for store, tasks := range map[string]int{"sqlite": 60, "dynamodb": 20} {
		t.Run(store, func(t *testing.T) {
			report := run(t, Options{Store: store, Tasks: tasks, Seed: 1})
			if len(report.Violations) > 0 || report.Receipts < tasks || report.Claims < tasks ||
				report.Landings != tasks/codeEvery {
				t.Error(report)
			}
			faults := []string{"relays killed", "events dropped", "events repeated", "writes throttled", "replies lost"}
			if store == "dynamodb" {
				faults = append(faults, "HTTP writes throttled")
			} else {
				faults = append(faults, "posts refused") // Twenty tasks make too few posts to be sure of a refusal.
			}
			for _, fault := range faults {
				if report.Faults[fault] == 0 {
					t.Errorf("no %s, so the run shows too little:\n%s", fault, report)
				}
			}
		})
	}
}

func TestUnconditionalWriteIsCaught(t *testing.T) {
	found := run(t, Options{Store: "sqlite", Tasks: 40, Seed: 1, Unconditional: true}).String()
	if !strings.Contains(found, "not linearizable") {
		t.Error(found)
	}
}

// Whether two services race for one claim in a short run is chance, so that finding is shown by itself.
func TestRunUnderAClaimThatTheLedgerLacksIsCaught(t *testing.T) {
	a := audit{
		Report:  &Report{},
		id:      "0000000a",
		final:   &task.Task{History: []task.Entry{{Op: "won", Action: task.Ack}}},
		records: []record{{Kind: woken, What: "won"}, {Kind: woken, What: "lost"}},
	}
	a.claims()
	if len(a.Violations) != 1 || !strings.Contains(a.Violations[0], "claimed twice") {
		t.Error(a.Report)
	}
}

func TestRedCommitOnTheBranchIsCaught(t *testing.T) {
	found := run(t, Options{Store: "sqlite", Tasks: 6, Seed: 1, Unchecked: true}).String()
	if !strings.Contains(found, "a commit that is red") {
		t.Error(found)
	}
}

func TestStaleReadIsNotLinearizable(t *testing.T) {
	entry := task.Entry{Op: "a", Action: task.Create, Worker: "w"}
	final := &task.Task{Record: task.Record{Status: task.Delegated, Worker: "w"}, History: []task.Entry{entry}}
	sawNothing := func(from int64) bool {
		return linearizable([]record{
			{Kind: attempted, Entry: entry, State: stateOf(final), At: 10}, {Kind: written, What: "a", At: 20},
			{Kind: read, From: from, At: 40},
		}, final)
	}
	if !sawNothing(15) || sawNothing(30) {
		t.Error("a read may miss a write that overlaps it, and no other")
	}
}
