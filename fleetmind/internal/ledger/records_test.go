//go:build conformance

package ledger_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/chatroute"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

type object = map[string]any

func TestRecordedTransitions(t *testing.T) {
	records := ledgertest.Records[struct {
		StartItems map[string]ledgertest.Item `json:"start_items"`
		Rows       []struct {
			Status, Lifecycle, Worker string
			Action                    task.Action
			TakesWorker               bool `json:"action_takes_worker"`
			Accepted                  bool
			Result                    task.Status `json:"result_status"`
			Changed                   []string
			Outbox                    bool `json:"outbox_written"`
		}
	}](t, "transitions.json")
	each(t, func(t *testing.T, f *fixture) {
		const id = "e0000001"
		f.Now = func() time.Time { return time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC) } // long before the items expire
		ran, receipts, seeded := 0, 0, ""
		var before object
		for _, row := range records.Rows {
			if row.Action == "nag" || row.Action == "update" {
				continue // These are FleetMind's alone.
			}
			ran++
			if start := row.Status + "/" + row.Lifecycle; start != seeded {
				f.Seed(records.StartItems[start])
				seeded, before = start, ledgertest.Recast[object](f.Task(id).Record)
			}
			name := fmt.Sprint(seeded, " ", row.Action, " by the ", row.Worker, " worker")
			m := task.Move{Action: row.Action}
			if row.TakesWorker {
				m.Worker = map[string]string{"right": "forge", "wrong": "pixel"}[row.Worker]
			}
			if row.Action == task.Unblock && row.Worker == "wrong" {
				row.Accepted = false // We differ here on purpose.
			}
			_, err := f.Move(t.Context(), id, m)
			same(t, name+": accepted", err == nil, row.Accepted)
			if err != nil {
				continue
			}
			seeded = ""
			after := ledgertest.Recast[object](f.Task(id).Record)
			all := maps.Clone(before)
			maps.Copy(all, after)
			maps.DeleteFunc(all, func(key string, _ any) bool { return reflect.DeepEqual(before[key], after[key]) })
			same(t, name+": changed", slices.Sorted(maps.Keys(all)), row.Changed)
			same[any](t, name+": status", after["status"], string(row.Result))
			if row.Outbox {
				receipts++
			}
			same(t, name+": receipts", len(f.Receipts(outbox.Pending)), receipts)
		}
		same(t, "rows", ran, 196)
	})
}

func TestWhatWeStoreEqualsTheRecordedItems(t *testing.T) {
	records := ledgertest.Records[struct {
		Items []struct {
			Name, Kind, Op string
			Now            time.Time
			Item           ledgertest.Item
			ReadBack       object `json:"read_back"`
			Args           json.RawMessage
		}
	}](t, "items.json")
	f := ledgertest.Dynamo(t)
	for i, record := range records.Items {
		key := record.Item["PK"]["S"].(string)
		id := record.Item["task_id"]["S"].(string)
		args := ledgertest.Recast[struct {
			task.Record
			Reason  string
			LeaseID string `json:"lease_id"`
		}](record.Args)
		f.Now = func() time.Time { return record.Now }
		f.NewID = func() string {
			if next := records.Items[min(i+1, len(records.Items)-1)]; next.Kind == "outbox" {
				return next.Item["terminal_event_id"]["S"].(string)
			}
			return record.Name
		}
		step := func(step func(outbox.Receipt) outbox.Receipt) error {
			r, err := f.Receipt(t.Context(), key)
			must(t, err)
			_, err = f.UpdateReceipt(t.Context(), r, step)
			return err
		}
		var err error
		switch {
		case record.Op == "nag", record.Op == "update":
			f.Table.Set(key, without(record.Item, "PK"))
		case record.Op == "create":
			_, _, err = f.Create(t.Context(), task.Draft{
				ID:               id,
				Project:          args.Project,
				Worker:           args.Worker,
				DelegatedBy:      args.DelegatedBy,
				DefinitionOfDone: args.DefinitionOfDone,
				Description:      args.Description,
				Lifecycle:        args.Lifecycle,
				Tracker:          args.TrackerLink(),
				Requestor:        args.Requestor,
				Permalink:        args.Permalink,
				EnvelopeTS:       args.EnvelopeTS,
				Context:          args.Context,
			})
		case record.Kind == "task":
			_, err = f.Move(
				t.Context(),
				id,
				task.Move{Action: task.Action(record.Op), Worker: args.Worker, Note: args.Reason},
			)
		case record.Op == "claim":
			err = step(func(r outbox.Receipt) outbox.Receipt { return r.Leased(args.LeaseID, time.Minute, record.Now) })
		case record.Op == "release":
			err = step(
				func(r outbox.Receipt) outbox.Receipt { return r.Failed(args.LeaseID, "no", task.Backoff{}, record.Now) },
			)
		case record.Op == "complete":
			err = step(func(r outbox.Receipt) outbox.Receipt { return r.Sent(record.Now) })
		}
		must(t, err)
		same(t, record.Name, without(f.Table.Item(key), "clawcrew_"), record.Item)
		if record.ReadBack != nil {
			same(t, record.Name+", read back", ledgertest.Recast[object](f.Task(id).Record), record.ReadBack)
		}
	}
	same(t, "items", len(records.Items), 54)
}

func without(item ledgertest.Item, prefix string) ledgertest.Item {
	item = maps.Clone(item)
	maps.DeleteFunc(item, func(name string, _ map[string]any) bool { return strings.HasPrefix(name, prefix) })
	return item
}

func TestOurTableEqualsTheRecordedOne(t *testing.T) {
	type shape struct {
		AttributeDefinitions, KeySchema any
		GlobalSecondaryIndexes          []struct{ IndexName, KeySchema, Projection any }
	}
	var got struct{ Table shape }
	ledgertest.Dynamo(t).Table.Call("DescribeTable", object{}, &got)
	same(t, "table", got.Table, ledgertest.Records[shape](t, "table.json"))
}

func TestOurEventsEqualTheRecordedBytes(t *testing.T) {
	records := ledgertest.Records[struct {
		Events []struct{ Subject, Raw string }
	}](t, "events.json").Events
	for _, record := range records {
		e, err := outbox.ParseBusEvent([]byte(record.Raw))
		if err != nil || !strings.Contains(record.Raw, e.TaskID) {
			t.Errorf("%s: got %+v, %v", record.Raw, e, err)
		}
	}
	f := ledgertest.SQLite(t)
	now, op := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), 0
	f.Now = func() time.Time { return now }
	draft := func(id string) func(*task.Draft) {
		return func(d *task.Draft) {
			d.ID, d.DelegatedBy, d.DefinitionOfDone, d.Permalink = id, "conductor", "Tests pass.", ""
		}
	}
	f.Add(draft("f0000001"))
	f.Add(draft("f0000002"), func(d *task.Draft) {
		d.Permalink, d.EnvelopeTS = "https://example.slack.com/archives/C0LEGACY01/p1767225600000100", "1767225600.000100"
		d.Tracker, d.Requestor, d.Description = "https://tracker.example/ENG-1", "U0HUMAN001", "Add a <b> & more."
	})
	events := f.Announced()
	f.Do(f.Add(draft("f0000003")), task.Ack)
	f.Add(draft("f0000004"))
	ack := f.Announced()[1]
	same(t, "ack", string(ack.Encode()), strings.ReplaceAll(records[12].Raw, "f0000005", "f0000003"))
	f.NewID = func() string {
		op++
		return fmt.Sprintf("00000000-0000-4000-8000-%012d", op)
	}
	f.Do("f0000003", task.Ship, task.Signoff, task.Merge)
	now, op = now.Add(time.Minute), 1
	f.Do("f0000004", task.Block, task.Abandon)

	var got []struct{ Subject, Raw string }
	for _, e := range append(events, f.Announced()...) {
		got = append(got, struct{ Subject, Raw string }{e.Subject("fleetmind"), string(e.Encode())})
	}
	// The recorded plugin leaves out the words that FleetMind's PM reads.
	records[7].Raw = strings.TrimSuffix(records[7].Raw, "}") + `,"message":"note on ship"}`
	records[8].Raw = strings.TrimSuffix(records[8].Raw, "}") + `,"reason":"note on block"}`
	same(t, "events", got, slices.Concat(records[0:2], records[7:9]))
}

func TestRecordedPermalinks(t *testing.T) {
	type target struct{ Channel, AccountID, ConversationID, ThreadID string }
	type cases []struct {
		Name, Permalink string
		Context         *task.DeliveryContext `json:"delivery_context"`
		PM              target                `json:"pm_target"`
		Worker          task.Route            `json:"worker_thread"`
	}
	records := ledgertest.Records[struct{ Cases, Precedence cases }](t, "permalinks.json")
	for _, c := range append(records.Cases, records.Precedence...) {
		if strings.Contains(c.Permalink, "thread_ts=") {
			c.PM.ThreadID, c.Worker.Thread = "1767225600.000100", "1767225600.000100" // We differ here on purpose.
		}
		subject := task.Task{Record: task.Record{Permalink: c.Permalink, Context: c.Context}}
		route, _ := subject.Route()
		same(t, c.Name, target{route.Provider, route.Account, route.Conversation, route.Thread}, c.PM)
		thread, _ := chatroute.WorkerThread(&subject)
		same(t, c.Name+", worker", thread, c.Worker)
	}
}
