//go:build conformance

package engine_test

import (
	"testing"

	"github.com/clawcrew/clawcrew/core/session"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

func TestRecordedWorkerDeliveries(t *testing.T) {
	type receipt struct{ Channel, AccountID, To, ThreadID string }
	type wake struct {
		SessionKey, AgentID, MessageChannel, AgentAccountID, MessageTo, MessageThreadID string
	}
	records := ledgertest.Records[struct {
		Deliveries []struct {
			Task     task.Record
			Home     *task.Route `json:"workerHomeSlack"`
			Receipts []receipt
			Wake     wake
		} `json:"worker_deliveries"`
	}](t, "events.json")
	same(t, "deliveries", len(records.Deliveries), 6)
	for _, want := range records.Deliveries {
		t.Run(want.Task.ID, func(t *testing.T) {
			simulated(t, func(t *testing.T, r *rig) {
				id := r.Add(func(d *task.Draft) { d.Context, d.Permalink = want.Task.Context, want.Task.Permalink })
				r.worker(func(w *engine.Engine) {
					if w.Home = want.Home; w.Home != nil {
						w.Home.Provider = task.Slack
					}
				})
				pass(0)
				receipts := []receipt{}
				for _, p := range r.Posts() {
					receipts = append(receipts, receipt{p.To.Provider, p.To.Account, p.To.Conversation, p.To.Thread})
				}
				same(t, "receipts", receipts, want.Receipts)
				// FleetMind wakes a worker in a session that people share, where it can swallow their messages.
				want.Wake.SessionKey = session.Work(want.Wake.AgentID, id)
				w, thread := r.Turns()[0], task.Route{}
				if w.Thread != nil {
					thread = *w.Thread
				}
				same(
					t,
					"wake",
					wake{w.Session, w.AgentID, thread.Provider, thread.Account, thread.Conversation, thread.Thread},
					want.Wake,
				)
			})
		})
	}
}
