package engine_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/core/session"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

// behindAProxy opens a workshop whose user has a proxy that answers for every host, so that no name is resolved.
func behindAProxy(t *testing.T, adjust ...func(*project.Project)) *workshop {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "greetings from ", r.Host)
	}))
	t.Cleanup(proxy.Close)
	t.Setenv("http_proxy", proxy.URL)
	t.Setenv("no_proxy", "localhost")
	return openWorkshop(t, ledgertest.SQLite(t), adjust...)
}

// download is a command that prints what a host says, or fails.
func download(host string) string {
	return `perl -MHTTP::Tiny -e '$r = HTTP::Tiny->new->get(shift); print $r->{content}; exit !$r->{success}' http://` + host
}

func (w *workshop) press(post post) {
	w.t.Helper()
	words := strings.Fields(post.Buttons[0].Command)
	w.as(person, words[1], task.Move{Action: task.Action(words[0]), Note: words[2]})
}

func TestChecksThatNeedAHostGetItFromAPersonAndThenNeedOne(t *testing.T) {
	const host = "s3cret.rates.test"
	// Like a package manager, it asks only for what its cache lacks.
	cached := `f="$XDG_CACHE_HOME/rates"; mkdir -p "$XDG_CACHE_HOME"; grep -qs greetings "$f" || ` +
		download(host) + ` > "$f"`
	w := behindAProxy(t, checking("test ! -e needs.txt || { "+cached+"; }", "sh test.sh"))
	w.open()
	const needs = "echo it > needs.txt"
	id := w.delegate(nil, needs, needs, needs, "echo red > b.txt", "rm b.txt # summary: It uses "+host+".")

	holds(t, w.told("is blocked on task "+id), "after the network had refused it `"+host+"`", "/fleetmind allow "+id)
	w.press(w.saying("is blocked on task " + id)[0])
	holds(t, w.woken(id, 4).Message, "A person has allowed `"+host+"`", "and "+host+". If the work needs")
	// The fourth ship has downloaded it, and failed for another cause.
	holds(t, w.told("shipped task "+id), "Needs a person: `"+host+"` was reached", "setup --allow-host '"+host+"'")

	other := w.delegate(nil, needs+"; echo too >> needs.txt")
	holds(t, w.woken(other, 2).Message, "after the network had refused it")

	w.signOff(id)
	w.reaches(id, task.StageMerged)
	holds(t, w.sh("git log -1 --format=%B"), "It uses (host withheld).")
}

func TestBranchThatIsRefusedAHostHoldsTheTaskUntilItIsAllowed(t *testing.T) {
	for name, adjust := range map[string]func(*project.Project){
		"in a check":   checking(download("rates.test")),
		"in the setup": func(p *project.Project) { p.Policy.Setup = []string{download("rates.test")} },
	} {
		t.Run(name, func(t *testing.T) {
			w := behindAProxy(t, adjust)
			first := w.open()
			id := w.delegate(nil, "echo two > b.txt")
			holds(t, w.held(id), "refused it `rates.test`", "--allow-host HOST", "The button allows `rates.test`")
			first.stop()
			w.press(w.saying("is held up")[0])
			w.engine()
			same(t, "its rounds", w.reaches(id, task.StageSignoff).Rounds, 0)
		})
	}
}

func TestWorkerThatIsAllowedAHostWhileItRunsReachesIt(t *testing.T) {
	w := behindAProxy(t, func(p *project.Project) { p.Policy.Setup = []string{download("setup.test") + " || true"} })
	var e *engine.Engine
	w.open(func(made *engine.Engine) { e = made })
	id := w.delegate(nil)
	key := session.Parse(w.woken(id, 1).Session)
	run := func(ctx context.Context, line string) string {
		guard, err := e.Guard(ctx, key)
		must(t, err)
		command := exec.CommandContext(ctx, guard.Shell[0], append(guard.Shell[1:], line)...)
		command.Dir = guard.Folder
		out, _ := command.CombinedOutput() // Its output says how it went.
		return string(out)
	}
	holds(t, run(t.Context(), download("rates.test")+"; "+download("other.test")), "closed to `rates.test`")
	w.as(person, id, task.Move{Action: task.Allow, Note: "rates.test"})
	ledgertest.Until(t, "the host to answer", func() bool {
		return run(t.Context(), download("rates.test")) == "greetings from rates.test"
	})
	worker := task.Actor{Name: "forge-agent", Agent: true, Worker: "forge", Roles: []task.Role{task.AsWorker}}
	w.as(worker, id, task.Move{Action: task.Block, Refused: e.Refused(id)})
	holds(t, w.told("is blocked on task "+id), "closed to `other.test`, `setup.test`.")

	key.ShipID = "0000000a"
	reviewer, err := e.Guard(t.Context(), key)
	must(t, err)
	for _, host := range []string{"rates.test", "review.test"} {
		if _, err := reviewer.Call("web_fetch", map[string]any{"url": "https://" + host}); err == nil {
			t.Errorf("a reviewer may fetch from %s", host)
		}
	}
	same(t, "the refusals", w.Task(id).Refused, []string{"setup.test", "other.test", "rates.test", "review.test"})
}
