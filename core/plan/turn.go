package plan

import (
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// MaxPerTurn is how many tasks one turn of a PM may create. It stops a PM that loops.
const MaxPerTurn = 100

// The host runs all the calls of one reply at once, in no order. So a create that names another task
// in after waits to hear of it: briefly for a call that may yet come, and longer for one that is under way.
const (
	waitForCall    = 2 * time.Second
	waitForOutcome = 5 * waitForCall
)

// Turn is what one turn of a PM has asked for so far. It is not safe for concurrent use.
type Turn struct {
	// ID is "" for calls that come from no turn. Those have no limit, and share no plan.
	ID    string
	count int
	// keys has the outcome of each task that was asked for alone, by its key, and by its id once it has one.
	keys map[string]outcome
}

type outcome int

const (
	unheardOf outcome = iota
	underWay
	refused
	made
)

// Lifetime returns how long after its last call a turn is remembered.
// Calls from no turn belong together only while they come close.
func (t *Turn) Lifetime() time.Duration {
	if t.ID == "" {
		return waitForOutcome
	}
	return 24 * time.Hour
}

// Count counts n tasks against the turn's limit, or refuses them all. A negative n takes some back.
func (t *Turn) Count(n int) error {
	if t.ID != "" && n > 0 && t.count+n > MaxPerTurn {
		const format = "one turn may create %d tasks, and this one has asked for %d. End your turn, and tell the person what is left"
		return task.Refuse(task.TooLarge, format, MaxPerTurn, t.count+n)
	}
	t.count += n
	return nil
}

// Begin counts a task that is asked for alone, with a key or with none.
func (t *Turn) Begin(key string) error {
	t.set(key, underWay)
	return t.Count(1)
}

// End notes what came of it: the task's id, or "" if there is no such task.
func (t *Turn) End(key, id string) {
	if id == "" {
		t.set(key, refused)
		return
	}
	t.set(key, made)
	t.set(id, made)
}

func (t *Turn) set(name string, o outcome) {
	if t.keys == nil {
		t.keys = map[string]outcome{}
	}
	if name != "" && t.keys[name] != made {
		t.keys[name] = o
	}
}

// Await says how long a create should wait for more news of the tasks in its after, and whether it is refused if none comes.
//
// A key whose new task was refused may well be that of an old task, which has long finished. To wait
// for that one would start the work at once, without what it was meant to build on.
func (t *Turn) Await(after []string) (wait time.Duration, refusal error) {
	for _, name := range after {
		switch t.keys[name] {
		case unheardOf:
			wait = max(wait, waitForCall)
		case underWay:
			wait = waitForOutcome
			const format = "after names %q, which is still not created; " +
				"if these tasks wait for each other in a circle, break it"
			refusal = task.Refuse(task.NoSuchTask, format, text.Line(name, 100))
		case refused:
			wait = max(wait, waitForCall) // This reply may ask for it again.
			const format = "after names %q, and this turn's task with that key was refused; create that one first, with another key if need be. " +
				"To wait for an earlier task, give its id"
			refusal = task.Refuse(task.NoSuchTask, format, text.Line(name, 100))
		case made:
		}
	}
	return wait, refusal
}
