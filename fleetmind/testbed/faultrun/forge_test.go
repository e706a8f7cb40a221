package faultrun

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/pull"
	"github.com/clawcrew/clawcrew/core/roster"
	"github.com/clawcrew/clawcrew/core/session"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/agent"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/notify"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
	"github.com/clawcrew/clawcrew/fleetmind/internal/taskgit"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/forgetest"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/hosttest"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

// serveForge runs a gateway whose services are stopped and started again every second or two, until ctx ends.
func serveForge(
	ctx context.Context,
	t *testing.T,
	f *ledgertest.Fixture,
	hosted *forgetest.Repo,
	clone string,
	dir local.Dir,
) {
	host := hosttest.New(ctx)
	l := ledger.New(f.Store, f.Log)
	l.Capture = taskgit.Capturer(string(dir), &l.Team)
	l.Team = roster.Team{
		Home:     f.Team.Home,
		Projects: map[string]roster.Project{"demo": {Repo: clone, PullRequests: true}},
	}
	host.OnTurn = func(ctx context.Context, turn *hosttest.Turn) (string, error) {
		id := session.Parse(turn.Session).IssuePlan
		if id == "" {
			ledgertest.Must(t, os.WriteFile(filepath.Join(turn.Folder, turn.TaskID), nil, 0o600))
			_, err := l.Do(ctx, task.Service(), turn.TaskID, task.Move{Action: task.Ship, Worker: "forge"})
			return "", err
		}
		issues, err := dir.Issues("demo")
		for _, issue := range issues {
			if issue.Plan == id { // No two runs of a model plan alike.
				spec := plan.Spec{
					Tasks: []plan.TaskSpec{{Work: plan.Work{Worker: "forge", DefinitionOfDone: turn.Key}}},
				}
				_, _, _ = l.Submit(ctx, plan.ForIssue(task.Service(), issue.Asked, spec, task.Draft{DelegatedBy: "pm"}))
			}
		}
		return "", err
	}
	for n := 0; ctx.Err() == nil; n++ {
		meter, err := dir.Meter()
		ledgertest.Must(t, err)
		quick := task.Backoff{First: 100 * time.Millisecond, Max: 200 * time.Millisecond}
		e := engine.New(l, &agent.Runner{Host: host, Dir: dir, Meter: meter, Log: f.Log}, notify.NewChat(host))
		e.Agents = map[string]string{"forge": "forge"}
		e.PM = "pm"
		e.SweepEvery = quick.Max
		e.Retry = quick
		e.Run.Backoff = quick
		e.Projects = map[string]*project.Project{"demo": {
			Repo: taskgit.Repo{Dir: clone, Branch: "main", Remote: "origin", Home: string(dir), Project: "demo"},
			Pulls: &project.Pulls{
				Forge:      hosted.Options.Kind,
				URL:        hosted.Options.URL,
				TokenEnv:   hosted.Options.Kind,
				IssueLabel: "go",
				Poll:       quick.Max,
			},
		}}
		life, end := context.WithTimeout(ctx, time.Duration(1+n%5)*700*time.Millisecond)
		stopped, stop := context.WithCancel(context.WithoutCancel(life))
		context.AfterFunc(life, stop)
		_ = e.Serve(stopped) // It may be stopped as it starts.
		end()
	}
}

func TestForgeHasOneOfEachUnderFaults(t *testing.T) {
	const issues = 2
	for _, kind := range forgetest.Kinds {
		t.Run(kind, func(t *testing.T) {
			f, hosted := ledgertest.SQLite(t), forgetest.New(t, kind)
			t.Setenv(kind, hosted.Options.Token)
			f.Team.Home = &task.Route{Provider: "telegram", Conversation: "7"}
			var mu sync.Mutex
			random := rand.New(rand.NewPCG(1, 1))
			lost := map[string]bool{}
			hosted.Proxy.Inject(func(r *http.Request) forgetest.Fault {
				mu.Lock()
				defer mu.Unlock()
				write := r.Method + r.URL.Path
				if r.Method != http.MethodGet && !lost[write] {
					lost[write] = true // Each kind of write loses its first reply.
					return forgetest.LoseReply
				}
				switch random.IntN(20) {
				case 0:
					return forgetest.Down
				case 1:
					return forgetest.Broken
				}
				return forgetest.None
			})
			for n := range issues {
				number := hosted.OpenIssue(forgetest.Stranger, fmt.Sprint("Wish ", n), "")
				hosted.Label(forgetest.Maintainer, number, "go")
			}
			ctx, stop := context.WithCancel(t.Context())
			var gateways sync.WaitGroup
			defer gateways.Wait()
			defer stop()
			for range 2 {
				clone, dir := t.TempDir(), local.In(t.TempDir())
				ledgertest.Must(t, exec.Command("git", "clone", "-q", hosted.Options.Remote, clone).Run())
				gateways.Go(func() { serveForge(ctx, t, f, hosted, clone, dir) })
			}

			// A maintainer starts each plan, and asks for changes to each pull request once.
			reviewed := map[string]bool{}
			var plans []plan.View
			defer func() {
				if t.Failed() {
					t.Log(f.Logged)
				}
			}()
			ledgertest.Until(t, "each review to be answered", func() bool {
				time.Sleep(200 * time.Millisecond)
				plans, _ = f.Plans(ctx, "", 0) // The next look tries again.
				answered := 0
				for _, v := range plans {
					switch {
					case v.Stage() == plan.Proposed:
						_, _ = f.Steer(ctx, task.Service(), v.ID, plan.Move{Action: task.Start})
					case v.Pull != nil && !reviewed[v.ID]:
						hosted.Review(forgetest.Maintainer, v.Pull.Number, forgetest.RequestChanges, "More.")
						reviewed[v.ID] = true
					case v.Pull != nil && len(v.Pull.Reported) > 1 && v.Pull.Text == pull.Digest(&v):
						answered++
					}
				}
				return answered == issues
			})
			if len(plans) != issues || len(hosted.Pulls()) != issues || len(lost) < 4*issues {
				t.Errorf("%d plans, %d pull requests, %d replies lost", len(plans), len(hosted.Pulls()), len(lost))
			}
			for _, v := range plans {
				replies := hosted.Comments(v.Pull.Number)
				links := hosted.Comments(v.Issue.Number)
				if len(v.Tasks) != 2 || len(replies) != 1 || len(links) != 1 {
					t.Errorf("%s has %d tasks, the replies %v and the links %v", v.ID, len(v.Tasks), replies, links)
				}
			}
		})
	}
}
