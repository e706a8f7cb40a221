package dispatch

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

// slot is a task's place for one kind of step. A step can begin while the last, of another kind, is winding down.
type slot struct {
	taskID string
	step   task.Step
}

// nextSlot returns the slot of a task's next step.
func nextSlot(t *task.Task) slot {
	step, _ := t.Next()
	return slot{taskID: t.ID, step: step}
}

// loop is the state of one Serve. Only one goroutine uses it.
type loop struct {
	*Dispatcher
	jobs sync.WaitGroup
	// due has the tasks that wait for room, and timers those that will be due later, by id.
	due    map[string]task.Task
	timers map[string]*time.Timer
	busy   map[slot]*Job
	// running counts the jobs in each lane.
	running map[string]int
	done    chan *Job
	// backlog says that the last sweep left some due tasks in the ledger.
	backlog bool
}

func newLoop(d *Dispatcher) *loop {
	return &loop{
		Dispatcher: d,
		due:        map[string]task.Task{},
		timers:     map[string]*time.Timer{},
		busy:       map[slot]*Job{},
		running:    map[string]int{},
		done:       make(chan *Job),
	}
}

func (l *loop) serve(ctx context.Context) {
	tick := time.NewTicker(l.SweepEvery)
	defer tick.Stop()
	sweep := true
	for {
		mailAsksForSweep := l.readMail(ctx)
		if sweep || mailAsksForSweep {
			l.sweep(ctx)
		}
		waiting := l.startWhatFits(ctx)
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
			sweep = true
		case <-l.Ready():
			sweep = false
		case job := <-l.done:
			l.finish(job)
			sweep = l.backlog && job.leased && waiting[job.lane] == nil
		}
	}
}

// inherit takes over the steps that this gateway's last process left running,
// ahead of all others, so that the turns which outlived it count against their lanes.
func (l *loop) inherit(ctx context.Context) error {
	notBegun := func(s task.Status) bool { return s == task.Delegated || s == task.Blocked }
	begun := slices.DeleteFunc(slices.Clone(l.Statuses), notBegun)
	if len(begun) == 0 {
		return nil
	}
	lastLeaseEnds := l.ledger.Now().Add(l.Run.Lease + l.Run.Backoff.Max)
	leased, _, err := l.ledger.Due(ctx, ledger.Query{Statuses: begun, Serves: l.Serves, DueBy: lastLeaseEnds})
	l.outage.Note(ctx, l.ledger.Log, err)
	for _, t := range leased {
		if !l.orphaned(&t) {
			continue
		}
		if l.Survived(&t) {
			lane, _ := l.Handlers[nextSlot(&t).step].Lane(&t)
			l.start(ctx, t, lane, true)
		} else {
			l.due[t.ID] = t
		}
	}
	return err
}

// orphaned reports whether a lease on the task is this gateway's, and no job here has it.
func (l *loop) orphaned(t *task.Task) bool {
	claim := t.State.Claim
	leasedHere := claim != nil && claim.Running() && claim.Gateway == l.Run.Gateway
	return leasedHere && l.busy[nextSlot(t)] == nil
}

// readMail takes in the tasks that have changed, and reports whether the ledger should be swept too.
func (l *loop) readMail(ctx context.Context) (sweep bool) {
	mail := l.Take()
	releases := slices.Contains(l.Statuses, task.Blocked)
	for _, t := range mail.Tasks {
		l.see(t)
		if t.Ended() && releases { // Others may be waiting for it.
			sweep = true
		}
	}
	l.readEvents(ctx, mail.Events)
	return sweep || mail.Sweep
}

// readEvents reads each task that the events name, once.
func (l *loop) readEvents(ctx context.Context, events []outbox.BusEvent) {
	seen := map[string]bool{}
	for _, event := range events {
		if seen[event.TaskID] {
			continue
		}
		seen[event.TaskID] = true
		t, err := l.ledger.Get(ctx, event.TaskID)
		l.outage.Note(ctx, l.ledger.Log, err)
		if ledger.Final(err) {
			continue
		}
		if err != nil {
			return // The next sweep finds the rest.
		}
		l.Saw(&t)
		l.see(t)
	}
}

func (l *loop) sweep(ctx context.Context) {
	query := ledger.Query{Statuses: l.Statuses, Serves: l.Serves, DueBy: l.ledger.Now(), Limit: l.Batch}
	due, more, err := l.ledger.Due(ctx, query)
	l.outage.Note(ctx, l.ledger.Log, err)
	l.backlog = more
	for _, t := range due {
		l.due[t.ID] = t // It may be behind the times, so whoever takes it reads it again.
	}
}

// see tells a task's jobs how it stands now, and notes when its next step is due.
func (l *loop) see(t task.Task) {
	for step := range l.Handlers {
		if job := l.busy[slot{taskID: t.ID, step: step}]; job != nil {
			job.see(t)
		}
	}
	if timer := l.timers[t.ID]; timer != nil {
		timer.Stop()
		delete(l.timers, t.ID)
	}
	delete(l.due, t.ID)
	l.schedule(t)
}

func (l *loop) schedule(t task.Task) {
	step, due := t.Next()
	ours := step == task.StepRelease || l.Serves(t.Worker)
	if step == "" || !ours {
		return
	}
	claim := t.State.Claim
	wait := due.Sub(l.ledger.Now())
	// Without a claim or a run that is stopping, a task is due later only by the clock of another machine.
	putOff := wait > 0 && (claim != nil || t.State.Stopping != nil)
	if !putOff {
		l.due[t.ID] = t
		return
	}
	if claim != nil && claim.Running() {
		return
	}
	// That may be well before the next sweep.
	l.timers[t.ID] = time.AfterFunc(wait, func() { l.Notify(outbox.BusEvent{TaskID: t.ID}) })
}

// startWhatFits starts the due steps that there is room for, and returns those that wait.
func (l *loop) startWhatFits(ctx context.Context) byLane {
	waiting := byLane{}
	for _, t := range slices.SortedFunc(maps.Values(l.due), inTurn) {
		lane, width := l.laneOf(&t)
		switch {
		case width == 0:
			delete(l.due, t.ID)
		case l.busy[nextSlot(&t)] != nil: // It stays due until its last job of this step has ended.
		case l.running[lane] >= width:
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

func (l *loop) laneOf(t *task.Task) (name string, width int) {
	handler, handled := l.Handlers[nextSlot(t).step]
	if !handled || t.TooOld(l.ledger.Now()) {
		return "", 0
	}
	return handler.Lane(t)
}

// inTurn puts work that is begun before new work, and then what has waited longest.
func inTurn(a, b task.Task) int {
	aIsNew, bIsNew := a.Status == task.Delegated, b.Status == task.Delegated
	if aIsNew && !bIsNew {
		return 1
	}
	if bIsNew && !aIsNew {
		return -1
	}
	// Tasks get QueuedOn one by one, so for a moment it would put the first of them last.
	a.State.QueuedOn = ""
	b.State.QueuedOn = ""
	return cmp.Or(a.Due().Compare(b.Due()), a.Touched().Compare(b.Touched()), cmp.Compare(a.ID, b.ID))
}

// start runs a task's next step. With joins, the step carries on a turn that the host still has.
func (l *loop) start(ctx context.Context, t task.Task, lane string, joins bool) {
	place := nextSlot(&t)
	run := l.Run
	run.ID = l.ledger.NewID()
	run.Worker = t.Worker
	run.Step = place.step
	run.Joins = joins
	job := &Job{Began: time.Now(), Run: run, dispatcher: l.Dispatcher, slot: place, lane: lane, latest: t}
	l.busy[place] = job
	l.running[lane]++
	l.jobs.Go(func() {
		job.serve(ctx, l.Handlers[place.step])
		select {
		case l.done <- job:
		case <-ctx.Done():
		}
	})
}

func (l *loop) finish(job *Job) {
	delete(l.busy, job.slot)
	l.running[job.lane]--
	if l.running[job.lane] == 0 {
		delete(l.running, job.lane)
	}
}
