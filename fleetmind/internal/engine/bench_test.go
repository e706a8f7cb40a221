//go:build !windows

package engine_test

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkIdleCost compares the CPU time of an idle engine with that for one worker,
// in alternation, at 200 sweeps a second.
func BenchmarkIdleCost(b *testing.B) {
	for _, workers := range []int{50, 500} {
		b.Run(fmt.Sprint("workers=", workers), func(b *testing.B) {
			r := newRig(b, ledgertest.SQLite(b))
			r.Do(r.Add(), task.Ack, task.Ship)
			idle := func(workers int) float64 {
				s := r.worker(func(e *engine.Engine) {
					e.SweepEvery = 5 * time.Millisecond
					for n := 1; n < workers; n++ {
						e.Agents[fmt.Sprint("worker-", n)] = fmt.Sprint("agent-", n)
					}
				})
				defer s.stop()
				before := cpuTime(b)
				time.Sleep(500 * time.Millisecond)
				return (cpuTime(b) - before).Seconds()
			}
			var ratios []float64
			for b.Loop() {
				for range 9 {
					ratios = append(ratios, idle(workers)/idle(1))
				}
			}
			b.ReportMetric(median(ratios), "x-one-worker")
		})
	}
}

// BenchmarkCountingTokens is the CPU time that our process takes to follow one model call of a task with a budget.
func BenchmarkCountingTokens(b *testing.B) {
	for _, runs := range []int{1, 10} {
		b.Run(fmt.Sprint("runs=", runs), func(b *testing.B) {
			r := newRig(b, ledgertest.SQLite(b))
			r.OnTurn = runsFor(time.Hour)
			r.perDay = 1e15
			for range runs {
				r.Add(func(d *task.Draft) { d.MaxTokens = 1e15 })
			}
			r.worker(func(e *engine.Engine) { e.Concurrency = runs })
			ledgertest.Until(b, "the runs", func() bool { return r.Running() == runs })
			turns := r.Turns()
			before := cpuTime(b)
			calls := 0
			for ; b.Loop(); calls++ {
				turns[calls%runs].Spend(1000)
				time.Sleep(time.Millisecond) // so that each is seen by itself
			}
			b.ReportMetric((cpuTime(b)-before).Seconds()*1000/float64(calls), "ms/call")
		})
	}
}

// BenchmarkRepository times a task's folder against a bare `git worktree add`, and
// its way from ship to landed, with a check that does nothing.
func BenchmarkRepository(b *testing.B) {
	for _, files := range []int{1000, 10_000} {
		b.Run(fmt.Sprint("files=", files), func(b *testing.B) {
			w := openWorkshop(b, ledgertest.SQLite(b), checking(`echo run >> "$(cat log-path)"`))
			const fill = `for d in $(seq %d); do
					mkdir d$d; seq $d $((d + 49999)) | sed "s/$/ $d/" | split -l 500 - d$d/f
				done
				git add .; git -c gc.auto=0 commit -qm Fill; git gc -q`
			w.sh(fmt.Sprintf(fill, files/100))
			woke := make(chan time.Time)
			w.OnTurn = func(ctx context.Context, turn *turn) (string, error) {
				woke <- time.Now()
				return w.play(ctx, turn)
			}
			s := w.engine()
			w.Changed = s.Changed
			began := time.Now()
			_, err := w.project.Repo.Tip(b.Context())
			must(b, err)
			making := time.Since(began)
			size := storeMB(w)
			// The first task's base is the only one on which the checks have not passed.
			warmUp := w.delegate(nil, "echo new > first")
			<-woke
			w.putAway(warmUp)
			w.sh("rm .git/checks.log")
			var folders, landings []float64
			for b.Loop() {
				for range 7 {
					began := time.Now()
					w.sh("git worktree add -q --detach " + filepath.Join(b.TempDir(), "bare"))
					bare := time.Since(began)
					began = time.Now()
					id := w.delegate(nil)
					folders = append(folders, (<-woke).Sub(began).Seconds()/bare.Seconds())
					// A worker takes a while, and git trusts no file as new as its index.
					time.Sleep(1100 * time.Millisecond)
					began = time.Now()
					w.next(id) <- "echo new > " + id
					w.reaches(id, task.StageMerged)
					landings = append(landings, time.Since(began).Seconds())
					w.putAway(id)
					w.project.Judge().Activity.Wait()
				}
			}
			b.ReportMetric(making.Seconds(), "s/store")
			b.ReportMetric(size, "MB/store")
			b.ReportMetric(median(folders), "x-worktree-add")
			b.ReportMetric(median(landings), "s/landing")
			b.ReportMetric(float64(w.checksRun())/float64(len(landings)), "checks/landing")
		})
	}
}

func storeMB(w *workshop) float64 {
	kB, err := strconv.ParseFloat(w.sh("du -sk "+w.dir.Path("stores")+" | cut -f1"), 64)
	must(w.t, err)
	return kB / 1000
}

// BenchmarkStoreAfterTasks counts what the store holds for tasks that have landed:
// their refs and files, and objects that no ref leads to.
func BenchmarkStoreAfterTasks(b *testing.B) {
	for b.Loop() {
		w := openWorkshop(b, ledgertest.SQLite(b))
		w.Changed = w.engine().Changed
		for n := range 100 {
			w.putAway(w.delegate(nil, fmt.Sprint("echo new > file-", n)))
		}
		must(b, w.project.Repo.Store().Compact(b.Context()))
		const list = "git for-each-ref refs/tasks; git fsck --unreachable --no-reflogs 2>/dev/null; ls tasks"
		left := w.sh("cd " + w.dir.Path("stores") + "/*; " + list)
		same(b, "landings", w.sh("git rev-list --count main"), "101")
		b.ReportMetric(float64(len(strings.FieldsFunc(left, func(r rune) bool { return r == '\n' }))), "left")
	}
}
