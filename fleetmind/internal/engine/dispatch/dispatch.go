// Package dispatch leases the steps that the ledger says are due, renews the
// leases, records each outcome, and ends a step when its task moves. It does not know what a step does.
// An event makes it look at the ledger now; without events it looks soon anyway.
package dispatch

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/inbox"
)

// Handler is how one kind of step is done.
type Handler struct {
	// Lane says which steps take turns with this one, and how many of them may run at
	// once. With a width of 0 it is not for here or not for now, and the next sweep asks again.
	Lane func(*task.Task) (name string, width int)
	// Do does the step, and says how it came out. It must be safe to repeat. Its context
	// ends with ErrMoved when the task no longer wants it, and plainly when the service stops.
	Do func(context.Context, *Job) (task.Outcome, error)
	// Unleased is for a step that is a single write, and so needs no lease.
	Unleased bool
	// LastActive says when a task's worker was last seen at work after its run.
	LastActive func(context.Context, *task.Task) time.Time
}

// Dispatcher serves all of one gateway's workers. Change its fields before Run, if at all.
type Dispatcher struct {
	Handlers map[task.Step]Handler
	// Statuses are those in which a task can have a step for one of the handlers.
	Statuses []task.Status
	// Serves says whether a worker's tasks are this gateway's.
	Serves func(worker string) bool
	// Run is the pattern of every run: its gateway, lease, back-off and idle time.
	Run task.Run
	// SweepEvery is how often to look for due steps, and WatchEvery how often to see whether a running one's task has moved.
	SweepEvery, WatchEvery time.Duration
	// Batch is how many of one worker's tasks a sweep takes on.
	Batch int
	// Survived says whether the host still has the turn that an earlier process began for a task's claim.
	Survived func(*task.Task) bool
	// Trouble gives the outcome of a step that has returned an error, or panicked.
	Trouble func(*Job, error) task.Outcome
	// Saw is shown each task that an event names, or that could not be leased.
	Saw func(*task.Task)
	// Queued is shown the last task of a lane, when more have come to wait in it.
	Queued func(*task.Task)

	waiting atomic.Pointer[map[string][]task.Task]
	inbox.Inbox
	ledger *ledger.Ledger
	outage inbox.Outage
}

// New returns a dispatcher with no handlers.
func New(l *ledger.Ledger) *Dispatcher {
	return &Dispatcher{
		Run: task.Run{
			Lease:          30 * time.Second,
			Backoff:        task.Backoff{First: 5 * time.Second, Max: 5 * time.Minute},
			TakesOverLease: true,
		},
		SweepEvery: 30 * time.Second,
		WatchEvery: 10 * time.Second,
		Batch:      96,
		Survived:   func(*task.Task) bool { return false },
		Saw:        func(*task.Task) {},
		Queued:     func(*task.Task) {},
		ledger:     l,
	}
}

// slot is a task's place for one kind of step. A step can begin while the last, of another kind, is winding down.
type slot struct {
	taskID string
	step   task.Step
}

// loop is the state of one Serve.
type loop struct {
	*Dispatcher
	jobs    sync.WaitGroup
	due     map[string]task.Task // by id, waiting for room
	busy    map[slot]*Job
	lanes   map[string]int
	timers  map[string]*time.Timer
	done    chan *Job
	backlog bool // the last sweep left some behind
}

// Serve serves until ctx ends. Turns in flight then go on in the host, for the next process to join.
func (d *Dispatcher) Serve(ctx context.Context) {
	l := &loop{
		Dispatcher: d, due: map[string]task.Task{}, busy: map[slot]*Job{}, lanes: map[string]int{},
		timers: map[string]*time.Timer{}, done: make(chan *Job),
	}
	defer l.jobs.Wait()
	for !l.inherit(ctx) {
		if !inbox.Sleep(ctx, min(d.SweepEvery, d.Run.Backoff.First)) {
			return
		}
	}
	tick := time.NewTicker(d.SweepEvery)
	defer tick.Stop()
	for sweep := true; ; {
		l.look(ctx, sweep)
		waiting := l.startWhatFits(ctx)
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
			sweep = true
		case <-d.Ready():
			sweep = false
		case job := <-l.done:
			delete(l.busy, job.slot)
			if l.lanes[job.lane]--; l.lanes[job.lane] == 0 {
				delete(l.lanes, job.lane)
			}
			sweep = l.backlog && job.leased && waiting[job.lane] == nil
		}
	}
}

// inherit takes over the steps that this gateway's last process left running,
// ahead of all others, so that the turns which outlived it count against their lanes.
func (l *loop) inherit(ctx context.Context) (ok bool) {
	begun := slices.DeleteFunc(
		slices.Clone(l.Statuses),
		func(s task.Status) bool { return s == task.Delegated || s == task.Blocked },
	)
	if len(begun) == 0 {
		return true
	}
	leased, _, err := l.ledger.Due(
		ctx,
		ledger.Query{Statuses: begun, Serves: l.Serves, DueBy: l.ledger.Now().Add(l.Run.Lease + l.Run.Backoff.Max)},
	)
	l.outage.Note(ctx, l.ledger.Log, err)
	for _, t := range leased {
		switch step, _ := t.Next(); {
		case !l.orphaned(&t):
		case l.Survived(&t):
			lane, _ := l.Handlers[step].Lane(&t)
			l.start(ctx, t, lane, true)
		default:
			l.due[t.ID] = t
		}
	}
	return err == nil
}

// orphaned reports whether a lease on the task is this gateway's, and no job here has it.
func (l *loop) orphaned(t *task.Task) bool {
	step, _ := t.Next()
	c := t.State.Claim
	return c != nil && c.Running() && c.Gateway == l.Run.Gateway && l.busy[slot{t.ID, step}] == nil
}

// look reads the mail, and the ledger if it is time to.
func (l *loop) look(ctx context.Context, sweep bool) {
	mail := l.Take()
	for _, t := range mail.Tasks {
		l.see(t)
		sweep = sweep || t.Ended() && slices.Contains(l.Statuses, task.Blocked) // Others may be waiting for it.
	}
	seen := map[string]bool{}
	for _, e := range mail.Events {
		if !seen[e.TaskID] {
			seen[e.TaskID] = true
			t, err := l.ledger.Get(ctx, e.TaskID)
			if l.outage.Note(ctx, l.ledger.Log, err); err == nil {
				l.Saw(&t)
				l.see(t)
			} else if !ledger.Final(err) {
				break // The next sweep finds the rest.
			}
		}
	}
	if !sweep && !mail.Sweep {
		return
	}
	due, more, err := l.ledger.Due(
		ctx,
		ledger.Query{Statuses: l.Statuses, Serves: l.Serves, DueBy: l.ledger.Now(), Limit: l.Batch},
	)
	l.outage.Note(ctx, l.ledger.Log, err)
	l.backlog = more
	for _, t := range due {
		l.due[t.ID] = t // It may be behind the times, so whoever takes it reads it again.
	}
}

// see tells a task's jobs how it stands now, and notes when its next step is due.
func (l *loop) see(t task.Task) {
	for step := range l.Handlers {
		if job := l.busy[slot{t.ID, step}]; job != nil {
			job.see(t)
		}
	}
	if timer := l.timers[t.ID]; timer != nil {
		timer.Stop()
		delete(l.timers, t.ID)
	}
	delete(l.due, t.ID)
	step, due := t.Next()
	switch c, wait := t.State.Claim, due.Sub(l.ledger.Now()); {
	case step == "", step != task.StepRelease && !l.Serves(t.Worker), c != nil && c.Running() && wait > 0:
	case wait <= 0 || c == nil && t.State.Stopping == nil:
		l.due[t.ID] = t
	default: // which may be well before the next sweep
		l.timers[t.ID] = time.AfterFunc(wait, func() { l.Notify(outbox.BusEvent{TaskID: t.ID}) })
	}
}

// startWhatFits starts the due steps that there is room for, and returns those that wait, by lane.
func (l *loop) startWhatFits(ctx context.Context) (waiting map[string][]task.Task) {
	waiting = map[string][]task.Task{}
	for _, t := range slices.SortedFunc(maps.Values(l.due), inTurn) {
		step, _ := t.Next()
		handler, handled := l.Handlers[step]
		lane, width := "", 0
		if handled && !t.TooOld(l.ledger.Now()) {
			lane, width = handler.Lane(&t)
		}
		switch {
		case width == 0:
			delete(l.due, t.ID)
		case l.busy[slot{t.ID, step}] != nil:
		case l.lanes[lane] >= width:
			waiting[lane] = append(waiting[lane], t)
		default:
			delete(l.due, t.ID)
			l.start(ctx, t, lane, false)
		}
	}
	before := l.waiting.Swap(&waiting)
	for lane, tasks := range waiting {
		if before == nil || len(tasks) > len((*before)[lane]) {
			l.Queued(&tasks[len(tasks)-1])
		}
	}
	return waiting
}

// Waiting returns the tasks that wait for room in a lane, in their order.
func (d *Dispatcher) Waiting(lane string) []task.Task {
	if all := d.waiting.Load(); all != nil {
		return slices.Clone((*all)[lane])
	}
	return nil
}

// inTurn puts work that is begun before new work, and then what has waited longest.
func inTurn(a, b task.Task) int {
	rank := map[bool]int{true: 1}
	a.State.QueuedOn, b.State.QueuedOn = "", "" // Tasks get that one by one, so for a moment it would put the first last.
	return cmp.Or(
		rank[a.Status == task.Delegated]-rank[b.Status == task.Delegated],
		a.Due().Compare(b.Due()),
		a.Touched().Compare(b.Touched()),
		cmp.Compare(a.ID, b.ID),
	)
}

func (l *loop) start(ctx context.Context, t task.Task, lane string, joins bool) {
	job := &Job{Began: time.Now(), Run: l.Run, dispatcher: l.Dispatcher, lane: lane, latest: t}
	job.Run.ID, job.Run.Worker, job.Run.Joins = l.ledger.NewID(), t.Worker, joins
	job.Run.Step, _ = t.Next()
	job.slot = slot{t.ID, job.Run.Step}
	l.busy[job.slot] = job
	l.lanes[lane]++
	l.jobs.Go(func() {
		job.serve(ctx, l.Handlers[job.Run.Step])
		select {
		case l.done <- job:
		case <-ctx.Done():
		}
	})
}
