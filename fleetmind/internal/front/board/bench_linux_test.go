package board_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/sqlite"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

// fill writes n open tasks of the last ten days, shared among the five open statuses and ten projects. Each has
// 30 words out of 20,000, and none of their receipts has been sent.
func fill(b *testing.B, state string, n int) {
	store, random := sqlite.New(sqlite.Path(state)), rand.New(rand.NewPCG(1, 2))
	words := func(count int) (text string) {
		for range count {
			text += fmt.Sprintf(" w%d", random.IntN(20_000))
		}
		return text
	}
	lives := [][]task.Action{nil, {task.Ack}, {task.Block}, {task.Ack, task.Ship}, {task.Ack, task.Ship, task.Signoff}}
	var w ledger.Write
	for i := range n {
		d, at := ledgertest.Draft(), time.Now().Add(-time.Duration(random.Int64N(int64(240*time.Hour))))
		d.ID, d.Project, d.Title, d.Description = fmt.Sprintf(
			"%08x",
			uint32(i)*2654435761,
		), fmt.Sprint(
			"project-",
			i/5%10,
		), "Mend"+words(
			5,
		), words(
			25,
		)
		t, err := task.New(d, "create", at)
		must(b, err)
		for _, action := range lives[i%5] {
			t, err = task.Next(t, ledgertest.Operator.Request(ledgertest.Move(action)), d.ID+string(action), at)
			must(b, err)
			for _, r := range outbox.For(&t, t.History[len(t.History)-1]) {
				w.Receipts = append(w.Receipts, ledger.Change[outbox.Receipt]{New: &r})
			}
		}
		if w.Tasks = append(w.Tasks, ledger.Change[task.Task]{New: &t}); len(w.Tasks) == 1000 {
			must(b, store.Write(b.Context(), w))
			w = ledger.Write{}
		}
	}
	must(b, store.Close())
	syscall.Sync() // Otherwise the disk would be writing all of that during the measurement.
}

// addLargeWork adds the largest plan that there can be, and some tasks that each change 300 files of 100 lines.
// It returns the paths of their pages. The changes are more than the board remembers, so git must show each afresh.
func addLargeWork(b *testing.B, state string) (planPage string, changePages []string) {
	f := on(b, ledgertest.On(b, sqlite.New(sqlite.Path(state))))
	f.options.Dir, f.Home = local.In(state), string(local.In(state))
	planID, _ := f.propose(1, plan.MaxTasks)
	base, files := f.commit(nil), manyFiles(300, 100)
	for range 8 {
		id := f.inRepo("")
		f.prove(id, "", files, func(p *proof.Proof) { p.Base = base })
		changePages = append(changePages, "/?task="+id)
	}
	must(b, f.options.Dir.Announce(nil, f.Team))
	return "/?plan=" + planID, changePages
}

// BenchmarkBoard asks the real binary for pages, and then reports the peak of its resident set. With 100,000 open
// tasks the targets are 100 ms for a page, 300 ms for a search, and about the memory that 10,000 take.
func BenchmarkBoard(b *testing.B) {
	program := filepath.Join(b.TempDir(), "fleetmind")
	must(
		b,
		exec.CommandContext(b.Context(), "go", "build", "-trimpath", "-gcflags=all=-dwarf=false", "-o", program, "../../../cmd/fleetmind-delegation").
			Run(),
	)
	for _, n := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint("tasks=", n), func(b *testing.B) {
			state := b.TempDir()
			planPage, changePages := addLargeWork(b, state)
			fill(b, state, n)
			server := exec.CommandContext(b.Context(), program, "board", "--port", "0")
			server.Env = append(os.Environ(), "OPENCLAW_STATE_DIR="+state)
			out, err := server.StdoutPipe()
			must(b, err)
			must(b, server.Start())
			b.Cleanup(func() { _ = server.Wait() }) // It is killed.
			said, err := bufio.NewReader(out).ReadString('\n')
			must(b, err)
			link := regexp.MustCompile(`http://\S+`).FindString(said)
			for _, c := range []struct{ name, path, want string }{
				{"first", "/", text.Count(n/5, "task")},
				{"project", "/?project=project-3", text.Count(n/50, "task")},
				{"last", fmt.Sprint("/?stage=queued&page=", n/5/50), "to " + strings.TrimSuffix(text.Count(n/5, "task"), " tasks")},
				{"task", "/?task=00000000", "Done when"},
				{"search-few", "/?q=w12345", "by last change"},
				{"search-all", "/?q=mend+forge", text.Count(n, "task")},
				{"search-prefix", "/?q=w12", "Next"},
				{"plan", planPage, "Start begins 100 tasks"},
				{"diff-again", changePages[0], "300 files"},
			} {
				b.Run(c.name, func(b *testing.B) { measure(b, server.Process.Pid, link, c.want, c.path) })
			}
			b.Run("diff", func(b *testing.B) { measure(b, server.Process.Pid, link, "300 files", changePages...) })
		})
	}
}

// usage returns a process's CPU time in milliseconds, and the peak of its resident set in MB.
func usage(b *testing.B, pid int) (cpu, peak float64) {
	stat, statErr := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	status, statusErr := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	must(b, errors.Join(statErr, statusErr))
	var user, system, kB float64
	ticks := strings.Fields(string(stat))[13:15] // of 10 ms
	_, err := fmt.Sscan(strings.Join(ticks, " ")+page(status).all(`VmHWM:(.*)`)[0], &user, &system, &kB)
	must(b, err)
	return 10 * (user + system), kB / 1024
}

// measure asks for some pages in turn, each of which must have some words.
func measure(b *testing.B, pid int, link, want string, paths ...string) {
	address, boardSecret, _ := strings.Cut(link, "/#secret=")
	before, _ := usage(b, pid)
	var times []float64
	for b.Loop() {
		began := time.Now()
		request, err := http.NewRequestWithContext(
			b.Context(),
			http.MethodGet,
			address+paths[len(times)%len(paths)],
			nil,
		)
		must(b, err)
		request.Header.Set("Authorization", "Bearer "+boardSecret)
		response, err := http.DefaultClient.Do(request)
		must(b, err)
		body, err := io.ReadAll(response.Body)
		if response.Body.Close(); err != nil || !strings.Contains(string(body), want) {
			b.Fatalf("%v: want %q in %s", err, want, page(body).text())
		}
		times = append(times, time.Since(began).Seconds()*1000)
	}
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2], "median-ms")
	cpu, peak := usage(b, pid)
	b.ReportMetric((cpu-before)/float64(b.N), "cpu-ms")
	b.ReportMetric(peak, "MB")
}
