package engine_test

import (
	"context"
	"fmt"
	"net"
	"os/exec"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/core/network"
	"github.com/clawcrew/clawcrew/core/session"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

// ownServer plays a database of the person's, on a free port.
func ownServer(t *testing.T) (listener net.Listener, port int) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener, listener.Addr().(*net.TCPAddr).Port
}

// withRedis gives a project a Redis that leaves a file, and a check that passes only if that Redis is new.
func withRedis(port int, options string) func(*project.Project) {
	return func(p *project.Project) {
		p.Policy.Setup = []string{"echo ready > built"}
		run := fmt.Sprintf(
			"test -e built && ! grep -q broken a.txt && redis-server --port %d --appendonly yes %s",
			port,
			options,
		)
		p.Policy.Services = []network.Service{{Run: run, Port: port}}
		p.Policy.Checks = []string{fmt.Sprintf(`test "$(redis-cli -p %d incr runs)" = 1`, port)}
	}
}

// asWorker runs a command in a task's cell.
func (w *workshop) asWorker(e service, id, line string) string {
	w.t.Helper()
	guard, err := e.Guard(context.Background(), session.Key{AgentID: "forge-agent", TaskID: id})
	must(w.t, err)
	cmd := exec.Command(guard.Shell[0], append(guard.Shell[1:], line)...)
	cmd.Dir = guard.Folder
	out, _ := cmd.CombinedOutput()
	return strings.TrimSpace(string(out))
}

func TestTwoTasksEachHaveTheirOwnServiceOnThePortOfThePersons(t *testing.T) {
	_, port := ownServer(t)
	w := newWorkshop(t, ledgertest.SQLite, withRedis(port, "--daemonize yes"))
	ids := []string{w.delegate(nil), w.delegate(nil)}
	e := w.open()
	for _, id := range ids {
		holds(t, w.woken(id, 1).Message, "These services are running for you", fmt.Sprint("port ", port))
		w.asWorker(e, id, fmt.Sprint("redis-cli -p ", port, " set owner ", id))
	}
	for _, id := range ids {
		same(t, "the owner", w.asWorker(e, id, fmt.Sprint("redis-cli -p ", port, " get owner")), id)
	}
	for _, id := range ids {
		w.next(id) <- "echo new > " + id + ".txt"
	}
	for _, id := range ids {
		same(t, "files", w.landedFiles(id), []string{id + ".txt"})
	}
}

func TestOnASharedNetworkServicesNeedAFreePortAndTakeTurns(t *testing.T) {
	for name, share := range map[string]func(*project.Project){
		"open network": func(p *project.Project) { p.Access.Network.Open = true },
		"unconfined":   func(p *project.Project) { p.Access.Unconfined = true },
	} {
		t.Run(name, func(t *testing.T) {
			theirs, port := ownServer(t)
			w := newWorkshop(t, ledgertest.SQLite, withRedis(port, ""), share)
			use := fmt.Sprintf(`test "$(redis-cli -p %d incr runs)" = 1; echo new > "$(basename "$PWD").txt"`, port)
			ids := []string{w.delegate(nil, use), w.delegate(nil, use)}
			w.open()
			w.told(fmt.Sprintf("Another program is using port %d", port))
			same(t, "turns", len(w.Turns()), 0)
			must(t, theirs.Close())
			for _, id := range ids {
				w.reaches(id, task.StageMerged)
			}
			same(t, "turns", len(w.Turns()), 2)
		})
	}
}

func TestServiceThatDoesNotComeUpIsReportedAndCostsNoRound(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite, withRedis(6379, "--no-such-option 1"))
	id := w.delegate(nil, "echo two > b.txt")
	w.open()
	holds(t, w.held(id), "A service does not come up on a clean copy of main", "port 6379", "no-such-option 1")
	same(t, "turns", len(w.Turns()), 0)
}

func TestWorkerThatBreaksAServiceGetsItsWorkBack(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite, withRedis(6379, ""))
	id := w.delegate(nil, "echo broken > a.txt", "echo mended > a.txt")
	w.open()
	holds(t, w.woken(id, 2).Message, "did not answer on port 6379", "does not come up in your folder")
	same(t, "files", w.landedFiles(id), []string{"a.txt"})
}
