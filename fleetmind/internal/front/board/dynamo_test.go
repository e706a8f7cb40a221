package board_test

import (
	"encoding/json"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/moto"
)

func onDynamo(t *testing.T) *fixture {
	t.Parallel()
	return on(t, ledgertest.Dynamo(t))
}

// loaded returns the overview, once no read of DynamoDB is under way.
func (f *fixture) loaded() (home page) {
	ledgertest.Until(f.t, "the read", func() bool {
		home = f.get("/", 0)
		return home.part("slow") == ""
	})
	return home
}

func TestOpenBoardDoesNotReadEveryTaskAtEachRefresh(t *testing.T) {
	f := onDynamo(t)
	for i := range 12 {
		f.add(fmt.Sprintf("%08x", i), "Chore")
	}
	home := f.loaded()
	f.says(home.part("stage-queued"), "All 12 tasks")
	f.says(home.part("coverage"), "the open tasks and the recent ones", "after 1 minute")

	f.Do("00000000", task.Ack, task.Ship)
	f.pass(5 * time.Second)
	var mu sync.Mutex
	var limits []int
	f.Table.Inject(func(r moto.Request) moto.Fault {
		var query struct{ Limit int }
		_ = json.Unmarshal(r.Body, &query) // With none, the limit is 0.
		mu.Lock()
		defer mu.Unlock()
		limits = append(limits, query.Limit)
		return moto.None
	})
	f.same("needs", f.loaded().part("needs").tasks(), []string{"00000000"})
	f.says(f.get("/?q=chore", 200), "12 tasks")
	f.get("/?stage=queued", 200)
	mu.Lock()
	defer mu.Unlock()
	f.same("requests for a refresh and two more pages", limits, []int{10, 10, 10, 10, 10, 10, 10})
}

func TestMalformedRecordIsNamedAndHidesNoOther(t *testing.T) {
	f := onDynamo(t)
	good, bad := f.add("0000000a", "One"), f.add("0000000b", "Two")
	f.Table.Set(task.Key(bad), ledgertest.Item{"lifecycle": {"S": "other"}})
	home := f.loaded()
	f.says(home.part("malformed"), bad, "unknown lifecycle")
	f.same("tasks", home.tasks(), []string{good})
}

func TestSlowDynamoDBIsSaidAndLeavesTheListsAsTheyStood(t *testing.T) {
	f := onDynamo(t)
	first := f.add("0000000a", "One")
	f.loaded()
	second, held := f.add("0000000b", "Two"), make(chan struct{})
	f.Table.Inject(func(moto.Request) moto.Fault {
		<-held
		return moto.None
	})
	home := f.get("/", 200)
	close(held)
	f.says(home.part("slow"), "DynamoDB is slow")
	f.same("tasks", home.tasks(), []string{first})
	f.same("tasks afterwards", f.loaded().tasks(), []string{second, first})
}

func TestFailingDynamoDBIsSaidAndNeverReadsAsAllClear(t *testing.T) {
	f := onDynamo(t)
	id := f.move(f.add("0000000a", "One"), "ack")
	abandon := "do=abandon&task=" + id + "&version=" + f.Task(id).DecisionVersion()
	deny := func(moto.Request) moto.Fault { return moto.Deny }
	f.Table.Inject(deny)
	f.says(f.loaded(), "have not been read from DynamoDB yet", "AccessDenied", "!No task")

	f.Table.Inject(nil)
	f.pass(5 * time.Second)
	f.says(f.loaded(), id, "!failing")

	f.Table.Inject(deny)
	f.pass(5 * time.Second)
	f.says(f.loaded(), id, "DynamoDB is failing", "AccessDenied")
	f.says(f.get("/?task="+id, 503).part("problem"), "AccessDenied")
	f.says(f.act(abandon, 503), "AccessDenied")

	f.Table.FailWrites(moto.Throttle, moto.LoseReply)
	f.says(f.act(abandon, 200), "is abandoned")
	f.same("history", len(f.Task(id).History), 3)
	f.act("do=reread", 200)
	f.says(f.loaded(), "abandoned 1", "!failing")
}

func TestCardThatTheCacheShowsTooLateIsRefusedAndRenewedInTheBrowser(t *testing.T) {
	f := onDynamo(t)
	id := f.move(f.add("0000000a", "One"), "ack", "ship:The first work")
	f.loaded()
	w := f.open("/")
	w.Point(signoffButton(id))
	f.Do(id, task.Rework, task.Ship) // The ledger's clock stands still, so the cache does not read that.
	w.refreshed()
	w.shows("#need-"+id, "The first work")
	w.Click(signoffButton(id))
	w.shows("#said.bad", nothingDone)
	w.shows("#need-"+id, "note on ship")
	f.same("stage", f.Task(id).Stage(), task.StageSignoff)
	w.Click(signoffButton(id))
	w.shows("#need-"+id+" .decided", "is signed off")
	f.same("stage", f.Task(id).Stage(), task.StageSignedOff)
}
