package faultrun

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

// Report is what a run found.
type Report struct {
	Options
	Took time.Duration
	// Faults counts what was done to the run.
	Faults map[string]int
	Moves  int
	// A wake or a post may be repeated: delivery is at least once.
	Claims, RepeatedWakes      int
	Receipts, RepeatedReceipts int
	// Landings counts the commits on the branch, each of which is checked again.
	Landings int
	// Violations is empty if every promise held.
	Violations []string
	// Kept are the folders of the ledgers that had a violation, with each process's journal and log, and each task.
	Kept []string
}

func (r *Report) String() string {
	var words strings.Builder
	work := text.Count(r.Tasks, "task") + " and " + text.Count(r.Moves, "move")
	fmt.Fprintf(&words, "%s, seed %d: %s in %s\n", r.Store, r.Seed, work, r.Took.Round(time.Second))
	for _, fault := range slices.Sorted(maps.Keys(r.Faults)) {
		fmt.Fprintf(&words, "%8d %s\n", r.Faults[fault], fault)
	}
	fmt.Fprintf(&words, "%d claims woken, with %d repeated wakes\n", r.Claims, r.RepeatedWakes)
	fmt.Fprintf(&words, "%d receipts owed, with %d repeated posts\n", r.Receipts, r.RepeatedReceipts)
	fmt.Fprintln(&words, text.Count(r.Landings, "landing"), "on the branch")
	fmt.Fprintln(&words, text.Count(len(r.Violations), "violation"))
	for _, violation := range r.Violations {
		fmt.Fprintln(&words, " ", violation)
	}
	for _, dir := range r.Kept {
		fmt.Fprintln(&words, "Its history is kept in", dir)
	}
	return words.String()
}

// verify compares what the processes saw with what the ledger holds.
func (w world) verify(ctx context.Context, report *Report) error {
	records, err := readJournals(w.Dir)
	if err != nil {
		return err
	}
	byTask := map[string][]record{}
	for _, r := range records {
		byTask[r.Task] = append(byTask[r.Task], r)
		if r.Kind == struck {
			report.Faults[r.What]++
		}
	}
	landings, err := w.auditBranch(ctx, report)
	if err != nil {
		return err
	}
	store := w.store()
	defer store.Close()
	for n := w.First; n < w.End; n++ {
		id := taskID(n)
		t, err := store.Task(ctx, id)
		if err != nil && !errors.Is(err, ledger.ErrMissing) {
			return err
		}
		// A ledger on moto goes with the run.
		if err := os.WriteFile(filepath.Join(w.Dir, "task-"+id+".json"), text.JSON(&t, "  "), 0o600); err != nil {
			return err
		}
		a := audit{Report: report, id: id, final: &t, records: byTask[id]}
		a.moves()
		a.claims()
		a.landing(landings[id])
		if err := a.receipts(ctx, store); err != nil {
			return err
		}
	}
	return nil
}

// audit checks one task.
type audit struct {
	*Report
	id      string
	final   *task.Task
	records []record
}

func (a audit) require(holds bool, format string, args ...any) {
	if !holds {
		a.Violations = append(a.Violations, "task "+a.id+" "+fmt.Sprintf(format, args...))
	}
}

// count tallies the records of one kind by what they are about.
func (a audit) count(k kind) map[string]int {
	counts := map[string]int{}
	for _, r := range a.records {
		if r.Kind == k {
			counts[r.What]++
		}
	}
	return counts
}

func (a audit) moves() {
	a.Moves += len(a.final.History)
	lastMoves := a.final.History[max(len(a.final.History)-4, 0):]
	merged := a.final.Status == task.Merged
	a.require(merged, "is lost or stranded in the state %s, after %+v", text.JSON(a.final.State, ""), lastMoves)
	a.require(linearizable(a.records, a.final), "has a history that is not linearizable")
	made := map[string]int{}
	for _, entry := range a.final.History {
		made[entry.By]++
	}
	for caller := range a.count(confirmed) {
		a.require(made[caller] == 1, "shows a confirmed move %d times", made[caller])
	}
	for caller := range a.count(refused) {
		a.require(made[caller] == 0, "shows a move that was refused")
	}
}

// claims relies on a claim having the id of the move that made it. Of two
// claims on one delegation, the history can hold only one.
func (a audit) claims() {
	for claim, wakes := range a.count(woken) {
		_, recorded := a.final.Did(claim)
		a.require(recorded, "was claimed twice: a worker ran under a claim that the ledger does not show")
		a.Claims++
		a.RepeatedWakes += wakes - 1
	}
}

// receipts checks that each ship and block was delivered, and that a chat got no receipt for anything else.
func (a audit) receipts(ctx context.Context, store ledger.Store) error {
	owed := map[task.Action]int{}
	for _, entry := range a.final.History {
		action, isOwed := a.receiptFor(entry)
		if !isOwed {
			continue
		}
		owed[action]++
		receipt, err := store.Receipt(ctx, outbox.ReceiptKey(a.id, action, entry.Op))
		if err != nil && !errors.Is(err, ledger.ErrMissing) {
			return fmt.Errorf("read a receipt of task %s: %w", a.id, err)
		}
		delivered := receipt.OutboxState == outbox.Delivered
		a.require(delivered, "has a %s whose receipt is not recorded as delivered", entry.Action)
	}
	posts := a.count(posted)
	for _, action := range []task.Action{task.Ship, task.Block} {
		due, got := owed[action], posts[string(action)]
		// A digest that only names the task may stand for a receipt of either kind.
		onlyNamed := min(max(due-got, 0), posts[named])
		got += onlyNamed
		posts[named] -= onlyNamed
		unfounded := due == 0 && got > 0
		a.require(got >= due && !unfounded, "had %d of %s, and %d receipts for them", due, action, got)
		a.Receipts += due
		a.RepeatedReceipts += max(got-due, 0)
	}
	return nil
}

// receiptFor returns the action for which an entry owes a receipt, if it does.
// In a repository, a ship's receipt is owed only once the work is ready for a person.
func (a audit) receiptFor(entry task.Entry) (task.Action, bool) {
	switch {
	case entry.Ready, entry.Action == task.Ship && !a.final.InRepo:
		return task.Ship, true
	case entry.Action == task.Block:
		return task.Block, true
	}
	return "", false
}

// landing checks that a task in the repository is on the branch exactly once, as the commit that the ledger names.
func (a audit) landing(commits []string) {
	if a.final.InRepo {
		landed := a.final.Landed()
		onceAsNamed := slices.Equal(commits, []string{landed})
		a.require(onceAsNamed, "has landed as %q, and the branch has it as %q", landed, commits)
	}
}
