package engine_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

// queueCheck logs each tree that passes. While the person's .git has a file named slow, it first runs that. A file named clash-N fails once the branch has moved.
const queueCheck = `git_dir=$(dirname "$(cat log-path)"); test ! -e "$git_dir/slow" || . "$git_dir/slow"
	if ls clash-* >/dev/null 2>&1 && test -e moved; then exit 1; fi; git rev-parse HEAD^{tree} >> "$git_dir/passed"`

// approved returns a workshop whose engine is stopped, with a queue of tasks that were proven before the branch moved. That has turned some of them red.
func approved(t testing.TB, n, width int, red map[int]bool) (w *workshop, ids []string) {
	w = openWorkshop(
		t,
		ledgertest.SQLite(t),
		checking(queueCheck),
		func(p *project.Project) { p.Policy.Concurrency = width },
	)
	s := w.engine()
	for i := range n {
		ids = append(
			ids,
			w.delegate(
				needsSignoff,
				fmt.Sprintf("touch %s-%d", map[bool]string{false: "work", true: "clash"}[red[i]], i),
			),
		)
	}
	for _, id := range ids {
		w.reaches(id, task.StageSignoff)
	}
	s.stop()
	for _, id := range ids {
		w.signOff(id)
	}
	w.sh("touch moved; git add .; git commit -qm Moved")
	return w, ids
}

// drain lands the queue, and checks that each task that should has a commit of its own, on a tree that passed.
func (w *workshop) drain(ids []string, red map[int]bool) (took time.Duration) {
	began := time.Now()
	w.engine()
	for i, id := range ids {
		w.until(id, "to leave the queue", func(t *task.Task) bool {
			return t.Stage() == map[bool]task.Stage{false: task.StageMerged, true: task.StageWorking}[red[i]]
		})
	}
	took = time.Since(began)
	trees := strings.Fields(w.sh("git log --format=%T --grep=FleetMind-Task"))
	same(w.t, "commits", len(trees), len(ids)-len(red))
	holds(w.t, w.sh("cat .git/passed"), trees...)
	return took
}

func TestQueueIsCheckedAheadAndGoesOnWithoutARedTask(t *testing.T) {
	t.Parallel()
	red := map[int]bool{2: true}
	w, ids := approved(t, 5, 4, red)
	// No check ends until three have begun, which checks in turn would never get to.
	w.sh(
		`echo 'echo >> "$git_dir/begun"; until test $(wc -l < "$git_dir/begun") -ge 3; do sleep 0.1; done' > .git/slow`,
	)
	w.drain(ids, red)
}

func TestChecksThatCannotRunTwiceAtOnceNeverRedden(t *testing.T) {
	for _, width := range []int{1, 3} {
		t.Run(fmt.Sprint(width, " at once"), func(t *testing.T) {
			t.Parallel()
			w, ids := approved(t, 4, width, nil)
			w.sh(
				`echo 'exec 9> "$git_dir/port"; flock -n 9 || { touch "$git_dir/met"; exit 1; }; sleep 0.5' > .git/slow`,
			)
			if w.drain(ids, nil); width == 1 {
				w.sh("test ! -e .git/met")
			}
			same(t, "turns", len(w.Turns()), len(ids))
		})
	}
}

// collide has some tasks append to one file, each resolving every conflict, and returns how many turns each took on average.
func collide(t testing.TB, n int) float64 {
	w := openWorkshop(t, ledgertest.SQLite(t))
	w.OnTurn = func(ctx context.Context, turn *turn) (string, error) {
		w.next(turn.TaskID) <- "sed -i '/^[<=>]\\{7\\}/d' a.txt; grep -q " + turn.TaskID + " a.txt || echo " + turn.TaskID + " >> a.txt"
		return w.play(ctx, turn)
	}
	var ids []string
	for range n {
		ids = append(ids, w.delegate(nil))
	}
	w.engine(func(e *engine.Engine) { e.Concurrency = n })
	for _, id := range ids {
		same(t, "rounds", w.reaches(id, task.StageMerged).Rounds, 0)
	}
	holds(t, w.sh("cat a.txt"), ids...)
	return float64(len(w.Turns())) / float64(n)
}

func TestTasksThatCollideTakeTurnsAndAllLand(t *testing.T) {
	t.Parallel()
	if turns := collide(t, 6); turns > 2.5 {
		t.Errorf("each took %.1f turns", turns)
	}
}

func TestBranchThatOutrunsTheChecksIsToldOf(t *testing.T) {
	t.Parallel()
	w, ids := approved(t, 1, 1, nil)
	w.sh(
		`echo 'git -C "$git_dir/.." -c user.name=Owner -c user.email=owner@localhost commit -q --allow-empty -m More' > .git/slow`,
	)
	w.open()
	holds(t, w.held(ids[0]), "keeps moving faster")
	w.sh("rm .git/slow")
	w.reaches(ids[0], task.StageMerged)
}

func BenchmarkQueue(b *testing.B) {
	const tasks, width, check = 30, 4, 5 * time.Second
	for _, red := range []map[int]bool{nil, {7: true, 15: true, 23: true}} {
		b.Run(fmt.Sprint("red=", len(red)), func(b *testing.B) {
			for b.Loop() {
				w, ids := approved(b, tasks, width, red)
				w.sh("echo 'sleep 5' > .git/slow")
				b.ReportMetric(w.drain(ids, red).Seconds()/((tasks+width-1)/width*check).Seconds(), "x-ideal")
			}
		})
	}
	b.Run("colliding=20", func(b *testing.B) {
		for b.Loop() {
			b.ReportMetric(collide(b, 20), "turns/task")
		}
	})
}
