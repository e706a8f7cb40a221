package judge_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/clawcrew/clawcrew/tools/verify/judge"
)

func TestCheckThatIsEndedAtABoundSaysWhich(t *testing.T) {
	b := newBench(t, "echo true > check.sh", "sh check.sh")
	b.Access.MaxMemoryMB = 64
	p := b.prove(b.request(`echo 'perl -e "\$a = q(x) x 100e6; sleep 600"' > check.sh`))
	holds(t, p.Problem, "were ended, because they used more than 64 MB of memory")
}

func TestRunAheadServesOnlyAChangeWithTheSameHosts(t *testing.T) {
	proxy := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})) // No name is resolved.
	defer proxy.Close()
	t.Setenv("http_proxy", proxy.URL)
	t.Setenv("no_proxy", "localhost")
	const get = `perl -MHTTP::Tiny -e 'exit !HTTP::Tiny->new->get(shift)->{success}' http://rates.test`
	b := newBench(t, "echo one > a.txt", "test ! -e needs.txt || "+get)
	r := b.request("echo it > needs.txt")
	lent := []string{"rates.test"}
	queue := judge.Queue{Branch: r.Branch, Tip: r.Tip, Changes: []judge.Queued{{Change: r.Change, Lent: lent}}}
	queue.Failed = func() { t.Error("the run ahead has failed") }
	must(t, b.CheckAhead(t.Context(), queue))
	b.Activity.Wait()

	holds(t, verdictOf(b.prove(r)), "fail: ", "refused it `rates.test`")
	b.Access.Network.Lent = lent
	b.Progress = func(purpose judge.Purpose, _ string) {
		if purpose == judge.OnChange {
			t.Error("the run ahead has not served its own change")
		}
	}
	holds(t, verdictOf(b.prove(r)), "ask: rates.test was reached by its checks")
}

func TestRepositoriesShareTheMachinesBound(t *testing.T) {
	machine := judge.NewMachine()
	same(t, "the bound", machine.Width(), max(2, runtime.NumCPU()))
	same(t, "the bound that a project asks for", judge.NewMachine(judge.Policy{Concurrency: 999}).Width(), 999)

	// Each run logs how many there are. A change fails, so that it is repeated with its repository to itself.
	running := t.TempDir()
	log := filepath.Join(t.TempDir(), "log")
	must(t, os.WriteFile(log, nil, 0o600))
	const script = `f=$(mktemp -p '%s'); sleep 0.3; ls '%[1]s' | wc -l >> '%s'; rm "$f"; test ! -e red`
	var proofs []func()
	for range machine.Width() + 2 {
		b := newBench(t, "echo one > a.txt", fmt.Sprintf(script, running, log))
		b.Machine = machine
		b.Access.WritePaths = []string{running, log}
		r := b.request("echo it > red")
		proofs = append(proofs, func() {
			if p, err := b.Prove(t.Context(), r); err != nil || p.Failure() == nil {
				t.Errorf("%+v: %v", p, err)
			}
		})
	}
	var all sync.WaitGroup
	for _, prove := range proofs {
		all.Go(prove)
	}
	all.Wait()
	logged, err := os.ReadFile(log)
	must(t, err)
	counts := strings.Fields(string(logged))
	same(t, "the runs", len(counts), 3*len(proofs))
	for _, count := range counts {
		if n, err := strconv.Atoi(count); err != nil || n > machine.Width() {
			t.Errorf("%s runs at once", count)
		}
	}
}
