package notify

import (
	"slices"
	"sync"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/task"
)

// maxSingly is how many receipts for one chat are posted one by one. More become one message.
const maxSingly = 5

// item is a receipt, with its task as it stood when the receipt was found due.
type item struct {
	outbox.Receipt
	task  *task.Task
	queue queue
}

// inOrder sorts by when things happened, and within a second by a task's history.
func inOrder(a, b item) int {
	if a.At != b.At || a.TaskID != b.TaskID {
		return a.At.Time().Compare(b.At.Time())
	}
	return a.placeInHistory() - b.placeInHistory()
}

func (it item) placeInHistory() int {
	return slices.IndexFunc(it.task.History, func(e task.Entry) bool { return e.Op == it.ID })
}

// queue names the items that are sent in order, by one sender. So a chat that hangs holds up only its own posts, and
// no retry holds up what is new.
type queue struct {
	kind  queueKind
	to    task.Route
	retry bool
	// plan is set for proposals and for wakes, and session for wakes.
	plan, session string
}

type queueKind int

const (
	posts     queueKind = iota // receipts and notices for a chat
	proposals                  // of one plan
	wakes                      // of the PM, for one plan
)

func queueFor(it item, to task.Route) queue {
	switch {
	case it.Event == outbox.WakePM:
		return queue{kind: wakes, to: to, plan: it.task.Plan, session: it.task.Planner.Session}
	case it.Event == task.Propose && it.task.Plan != "":
		return queue{kind: proposals, to: to, retry: !it.Fresh(), plan: it.task.Plan}
	}
	return queue{kind: posts, to: to, retry: !it.Fresh()}
}

// queues holds the items that wait for a sender. It is safe for concurrent use.
type queues struct {
	mu sync.Mutex
	// waiting has an entry for as long as a queue has a sender.
	waiting map[queue][]item
	// queued has a receipt's key until its outcome is recorded.
	queued map[string]bool
	// backlog says that the last sweep left some receipts behind.
	backlog bool
}

// unqueued returns those of a sweep's receipts that no queue has. full says that the sweep reached its limit.
func (qs *queues) unqueued(due []outbox.Receipt, full bool) []outbox.Receipt {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	due = slices.DeleteFunc(due, func(r outbox.Receipt) bool { return qs.queued[r.PK] })
	qs.backlog = full && len(due) > 0
	return due
}

// add queues the items that are not queued yet, and returns the queues that need a sender.
func (qs *queues) add(items []item) []queue {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	var opened []queue
	for _, it := range items {
		if qs.queued[it.PK] {
			continue
		}
		if _, served := qs.waiting[it.queue]; !served {
			opened = append(opened, it.queue)
		}
		qs.waiting[it.queue] = append(qs.waiting[it.queue], it)
		qs.queued[it.PK] = true
	}
	return opened
}

// take removes from a queue the items that are to be sent next, as one.
func (qs *queues) take(q queue) []item {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	waiting := qs.waiting[q]
	n := len(waiting)
	if q.kind == posts && n <= maxSingly {
		n = min(n, 1)
	}
	qs.waiting[q] = waiting[n:]
	return waiting[:n]
}

// finish forgets a batch that has been dealt with. It closes the queue if that is empty or its sender must stop.
func (qs *queues) finish(q queue, batch []item, stop bool) (closed bool) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	for _, it := range batch {
		delete(qs.queued, it.PK)
	}
	if len(qs.waiting[q]) > 0 && !stop {
		return false
	}
	delete(qs.waiting, q)
	return true
}

func (qs *queues) hasBacklog() bool {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	return qs.backlog
}
