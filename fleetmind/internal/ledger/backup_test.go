package ledger_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/clawcrew/clawcrew/core/backup"
	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

func export(t testing.TB, f *fixture) string {
	t.Helper()
	var out strings.Builder
	_, err := f.Export(t.Context(), &out)
	must(t, err)
	return out.String()
}

func TestRoundTripThroughBothStoresLosesNothing(t *testing.T) {
	origin := ledgertest.Dynamo(t)
	tick(origin)
	for range 4 {
		origin.Do(origin.Add(), task.Ack, task.Ship, task.Signoff, task.Merge)
	}
	id := origin.Do(origin.Add(func(d *task.Draft) {
		d.Description = "<b>\"ü\"</b>\n\x00"
		d.Context = &task.DeliveryContext{
			Route:    task.Route{Provider: "telegram", Conversation: "7"},
			ActorIDs: map[string]string{"a": "b"},
		}
	}), task.Block, task.Unblock)
	origin.Table.Set(task.Key(id), ledgertest.Item{
		"labels": {"SS": []string{"a"}},
		"big":    {"N": "12345678901234567890123"},
		"blob":   {"B": "AAE="},
		"nested": {
			"M": ledgertest.Item{
				"empty": {"L": []any{}},
				"off":   {"BOOL": false},
				"none":  {"NULL": true},
				"blank": {"S": ""},
			},
		},
	})
	_, err := origin.UpdateReceipt(
		t.Context(),
		origin.Receipts()[0],
		func(r outbox.Receipt) outbox.Receipt { return r.Leased("l", time.Hour, time.Now()) },
	)
	must(t, err)

	saved := export(t, origin)
	var last *fixture
	for _, last = range []*fixture{ledgertest.SQLite(t), ledgertest.Dynamo(t)} {
		n, err := last.Import(t.Context(), strings.NewReader(saved))
		must(t, err)
		same(t, "imported", n, backup.Tally{Tasks: 5, Receipts: 5})
		same(t, "exported again", export(t, last), saved)
		n, err = last.Import(t.Context(), strings.NewReader(saved))
		must(t, err)
		same(t, "imported again", n, backup.Tally{Present: 10})
		saved = export(t, last)
	}
	same(t, "the stored item", last.Table.Item(task.Key(id)), origin.Table.Item(task.Key(id)))
}

func sample(t testing.TB) string {
	source := ledgertest.SQLite(t)
	source.Do(source.Add(func(d *task.Draft) { d.ID, d.Title = "0000000a", "Café" }), task.Block)
	return export(t, source)
}

func TestBadLineIsNamedBeforeAnythingIsWritten(t *testing.T) {
	good := sample(t)
	line, _, _ := strings.Cut(strings.ReplaceAll(good, "0000000a", "0000000b"), "\n")
	edit := func(from, to string) string { return strings.Replace(line, from, to, 1) }
	each(t, func(t *testing.T, f *fixture) {
		f.Add(func(d *task.Draft) { d.ID = "0000000c" })
		before := export(t, f)
		for bad, why := range map[string]string{
			line[:len(line)/2]:                                     "one JSON object",
			line + line:                                            "a line of its own",
			`{"v":1}`:                                              `one of "task", "plan" and "receipt"`,
			edit(`"v":4`, `"v":5`):                                 "version 5",
			edit(`"v":4`, `"v":"2"`):                               "v has the wrong type: it is a JSON string",
			edit(`"v":4,`, ``):                                     "the version of the format, is missing",
			edit(`"title"`, `"titel"`):                             `unknown field "titel"`,
			edit(`:"blocked"`, `:"paused"`):                        `unknown status "paused"`,
			edit(`:"blocked"`, `:"merged"`):                        "do not match",
			edit("é", "\xe9"):                                      "UTF-8",
			edit("é", strings.Repeat("x", 1<<19)):                  "400 KB",
			edit("é", strings.Repeat("x", 5<<20)):                  "too long",
			edit(`"title"`, `"clawcrew_foreign":{"a":{}},"title"`): "exactly one DynamoDB type",
			strings.ReplaceAll(line, "0000000b", "0000000a"):       "on line 1 too",
			strings.ReplaceAll(line, "0000000b", "0000000c"):       "with other content",
		} {
			_, err := f.Import(t.Context(), strings.NewReader(good+bad))
			if err == nil || !strings.HasPrefix(err.Error(), "line 4: ") || !strings.Contains(err.Error(), why) {
				t.Errorf("got %.200v, want line 4 and %q", err, why)
			}
		}
		same(t, "the ledger", export(t, f), before)
	})
}

func TestImportReadsAFileAsPeopleSaveIt(t *testing.T) {
	clean := sample(t)
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	must(t, err)
	for name, saved := range map[string]string{
		"BOM": "\ufeff" + clean, "CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "PowerShell's UTF-16": wide,
		"blank lines": "\n" + strings.ReplaceAll(clean, "\n", " \n\n"), "no last newline": strings.TrimSpace(clean),
	} {
		f := ledgertest.SQLite(t)
		_, err := f.Import(t.Context(), strings.NewReader(saved))
		must(t, err)
		same(t, name, export(t, f), clean)
	}
}

func TestExportNamesWhatItLeavesOut(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		good, bad := f.Add(), f.Add()
		f.Tamper(bad, func(r *task.Record) { r.Lifecycle = "whenever" })
		var out strings.Builder
		_, err := f.Export(t.Context(), &out)
		if err == nil || !strings.Contains(err.Error(), bad) || !strings.Contains(out.String(), good) {
			t.Errorf("got %v, and %s", err, out.String())
		}
	})
}

func FuzzImportTakesOnlyWhatItCanExport(f *testing.F) {
	f.Add([]byte(sample(f)))
	f.Add([]byte(`{"v":1,"task":null,"receipt":{}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		l := ledgertest.SQLite(t)
		n, err := l.Import(t.Context(), bytes.NewReader(data))
		if lines := strings.Count(export(t, l), "\n") - 1; lines != n.Total() || err != nil && lines > 0 {
			t.Errorf("imported %+v with error %v, and exported %d lines", n, err, lines)
		}
	})
}

func TestExportThatHasLostALineIsRefused(t *testing.T) {
	lines := strings.SplitAfter(sample(t), "\n")
	f := ledgertest.SQLite(t)
	for input, why := range map[string]string{
		lines[0]:            "cut short",
		lines[0] + lines[1]: `make its last line {"v":4,"end":{"records":2}}`,
		lines[0] + lines[2]: "counts 2 records, and the file has 1",
	} {
		_, err := f.Import(t.Context(), strings.NewReader(input))
		if err == nil || !strings.Contains(err.Error(), why) {
			t.Errorf("got %v, want %q", err, why)
		}
	}
	same(t, "the ledger", export(t, f), `{"v":4,"end":{"records":0}}`+"\n")
}

func TestOlderExportImportsAndNamesATaskThatWaitsForAMissingOne(t *testing.T) {
	source := ledgertest.SQLite(t)
	source.Add(func(d *task.Draft) { d.ID = "0000000a" })
	source.Add(func(d *task.Draft) { d.ID, d.After = "0000000b", []string{"0000000a"} })
	var older strings.Builder
	for line := range strings.Lines(export(t, source)) {
		if strings.Contains(line, `"task_id":"0000000b"`) {
			older.WriteString(strings.Replace(line, `"v":4`, `"v":3`, 1))
		}
	}
	n, err := ledgertest.SQLite(t).Import(t.Context(), strings.NewReader(older.String()))
	must(t, err)
	const warning = "task 0000000b waits for task 0000000a, which is neither in the input nor in the ledger"
	same(t, "imported", n, backup.Tally{Tasks: 1, Warnings: []string{warning}})
}

func TestWhatAnIncompleteExportCouldReadIsImportedWithAWarning(t *testing.T) {
	source := ledgertest.SQLite(t)
	source.Add()
	source.Tamper(source.Add(), func(r *task.Record) { r.Lifecycle = "whenever" })
	var out bytes.Buffer
	if _, err := source.Export(t.Context(), &out); err == nil {
		t.Fatal("the export counts as complete")
	}
	n, err := ledgertest.SQLite(t).Import(t.Context(), &out)
	must(t, err)
	same(t, "tasks and warnings", []int{n.Tasks, len(n.Warnings)}, []int{1, 1})
}
