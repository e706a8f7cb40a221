package backup_test

import (
	"encoding/json"
	"flag"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/backup"
	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func same[T any](t rapid.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

var epoch = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func taskLine(t rapid.TB, description string) backup.Line {
	t.Helper()
	draft := task.Draft{
		ID:               "0000000a",
		Project:          "demo",
		Worker:           "forge",
		DelegatedBy:      "pm",
		DefinitionOfDone: "It works.",
		Description:      description,
	}
	made, err := task.New(draft, "create", epoch)
	if err != nil {
		t.Fatal(err)
	}
	return backup.Line{Version: backup.Version, Task: &made}
}

func TestARecordComesBackFromItsLineWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		line := taskLine(t, rapid.String().Draw(t, "description"))
		line.Task.Foreign = task.Foreign{"theirs": json.RawMessage(`{"N":"1.50"}`)}
		block := task.Entry{Op: "op", At: task.At(epoch), Action: task.Block}
		receipt, _ := outbox.ReceiptFor(line.Task, block)
		for _, want := range []backup.Line{line, {Version: backup.Version, Receipt: &receipt}} {
			got, oddities, err := backup.Parse(text.JSON(want, ""))
			same(t, "line, oddities and error", []any{got, oddities, err}, []any{want, []string(nil), nil})
		}
	})
}

func TestABadLineIsRefusedForWhatIsWrongWithIt(t *testing.T) {
	good := string(text.JSON(taskLine(t, ""), ""))
	edited := func(from, to string) string { return strings.Replace(good, from, to, 1) }
	for want, line := range map[string]string{
		"not UTF-8":          edited("demo", "\xe9"),
		"not a line of":      edited(`"worker"`, `"unknown"`),
		"has the wrong type": edited(`"forge"`, "7"),
		"more after":         good + good,
		"is missing":         edited(`"v":4,`, ""),
		"format version 99":  edited(`"v":4`, `"v":99`),
		"expected one of":    `{"v":3}`,
		"upgrade the plugin": edited(`"clawcrew_version":4`, `"clawcrew_version":99`),
		"do not match":       edited(`"GSI2PK":"STATUS#delegated"`, `"GSI2PK":"STATUS#merged"`),
		"given twice":        edited(`"v":4`, `"v":4,"v":4`),
		"limit is 32 levels": edited(`"worker"`, nested(33)+`,"worker"`),
		"nested too deeply":  edited(`"worker"`, nested(20_000)+`,"worker"`),
		"400 KB":             edited("It works.", strings.Repeat("x", 400<<10)),
	} {
		if _, _, err := backup.Parse([]byte(line)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestARecordIsTheSameButForWhatAnImportChanges(t *testing.T) {
	stored := taskLine(t, "")
	stored.Task.ExpiresAt++
	stored.Task.DelegatedAt = "2026-03-01 13:00:00+01"
	same(t, "with another expiry and zone", taskLine(t, "").CheckSame(stored), nil)
	if taskLine(t, "Other.").CheckSame(stored) == nil {
		t.Error("another description passes")
	}
}

func TestATallyCountsTheWarningsThatItDoesNotKeep(t *testing.T) {
	tally := backup.Tally{Tasks: 2, Plans: 1, Receipts: 1, Present: 1}
	for range 12 {
		tally.Warn("odd")
	}
	same(t, "kept and counted", []int{len(tally.Warnings), tally.MoreWarnings}, []int{10, 2})
	same(t, "words", tally.Imported(), "Imported 2 tasks and 1 receipt, with 1 plan; 1 record was there already.")
}

func FuzzParse(f *testing.F) {
	f.Add(text.JSON(taskLine(f, "Words."), ""))
	f.Add([]byte(`{"v":3,"plan":{}}`))
	f.Add([]byte(`{"v":1,"receipt":{}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		line, _, err := backup.Parse(data)
		if err != nil || line.End != nil {
			return
		}
		again, _, err := backup.Parse(text.JSON(line, ""))
		if err != nil {
			t.Fatal("what was accepted is refused when it is exported again: ", err)
		}
		same(t, "read again", line.CheckSame(again), nil)
	})
}

// nested returns a foreign attribute with so many lists inside each other.
func nested(levels int) string {
	value := strings.Repeat(`{"L":[`, levels) + `{"SS":["a"]}` + strings.Repeat("]}", levels)
	return `"clawcrew_foreign":{"deep":` + value + "}"
}

func TestAnAttributeMayBeNestedAsDeeplyAsDynamoDBAllows(t *testing.T) {
	line := strings.Replace(string(text.JSON(taskLine(t, ""), "")), `"worker"`, nested(32)+`,"worker"`, 1)
	_, _, err := backup.Parse([]byte(line))
	same(t, "error", err, nil)
}

func TestAWaitingTaskStillWaitsIfItsTimesHaveAnotherForm(t *testing.T) {
	line := taskLine(t, "")
	waiting, err := task.Next(*line.Task, task.WaitsForMerge("0000000b"), "wait", epoch)
	same(t, "error", err, nil)
	line.Task = &waiting
	saved := strings.ReplaceAll(string(text.JSON(line, "")), "2026-03-01T12:00:00Z", "2026-03-01 13:00:00+01:00")
	got, _, err := backup.Parse([]byte(saved))
	same(t, "line and error", []any{got, err}, []any{line, nil})
}
