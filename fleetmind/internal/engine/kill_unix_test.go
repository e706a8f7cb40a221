//go:build !windows

package engine_test

// These tests run the engine in a process of its own, and kill it.

import (
	"bufio"
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/agent"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/sqlite"
	"github.com/clawcrew/clawcrew/fleetmind/internal/notify"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
	"github.com/clawcrew/clawcrew/fleetmind/internal/taskgit"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/hosttest"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
	"github.com/clawcrew/clawcrew/tools/verify/judge"
)

const gatewayVariable = "CLAWCREW_TEST_GATEWAY"

func init() { played[gatewayVariable] = serveUntilKilled }

// serveUntilKilled prints the task of each turn, and leaves the work to the test.
func serveUntilKilled(setting string) {
	paths := filepath.SplitList(setting)
	dir, log := local.Dir(
		paths[1],
	), slog.New(
		slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}),
	)
	l, host := ledger.New(sqlite.New(paths[0]), log), hosttest.New(context.Background())
	host.OnTurn = func(ctx context.Context, turn *turn) (string, error) {
		began, _ := l.Get(ctx, turn.TaskID)
		fmt.Println(turn.TaskID)
		for now := began; ctx.Err() == nil && now.State.Claim != nil && now.State.Claim.ID == began.State.Claim.ID; now, _ = l.Get(ctx, turn.TaskID) {
			time.Sleep(20 * time.Millisecond)
		}
		return "", nil
	}
	meter, _ := dir.Meter()
	e := engine.New(l, &agent.Runner{Host: host, Dir: dir, Meter: meter, Log: log}, notify.NewChat(host))
	quick := task.Backoff{First: 50 * time.Millisecond, Max: 100 * time.Millisecond}
	e.Agents, l.Changed, e.SweepEvery, e.WatchEvery, e.Retry, e.Run.Backoff = map[string]string{
		"forge": "forge-agent",
	}, e.Changed, quick.Max, quick.Max, quick, quick
	e.Projects = map[string]*project.Project{"demo": {
		Repo:      taskgit.Repo{Dir: paths[2], Branch: "main", Home: paths[1], Project: "demo"},
		AutoMerge: true,
		Policy:    judge.Policy{Checks: []string{"sh test.sh"}, Timeout: time.Minute},
	}}
	panic(e.Serve(context.Background()))
}

// mortal is a workshop whose engine can be killed.
type mortal struct {
	*workshop
	scratch string
	awake   sync.Map // the tasks whose workers have been woken, and have not shipped since
	dead    chan struct{}
}

// fusedGit runs the file named fuse before each of the engine's git commands.
const fusedGit = "#!/bin/sh\ncd \"${0%%/*}\"\ndie() { : > fuse; kill -9 $PPID; exit 1; }\n. ./fuse\nexec '%s' \"$@\"\n"

func newMortal(t *testing.T) *mortal {
	t.Parallel()
	m := &mortal{scratch: t.TempDir()}
	m.workshop = openWorkshop(t, ledgertest.On(t, sqlite.New(filepath.Join(m.scratch, "ledger.sqlite"))))
	git, err := exec.LookPath("git")
	must(t, err)
	must(t, os.WriteFile(filepath.Join(m.scratch, "git"), fmt.Appendf(nil, fusedGit, git), 0o700))
	m.fuse("")
	return m
}

func (m *mortal) fuse(script string) {
	must(m.t, os.WriteFile(filepath.Join(m.scratch, "fuse"), []byte(script), 0o600))
}

func (m *mortal) start() {
	cmd := exec.CommandContext(m.t.Context(), os.Args[0])
	cmd.Env = append(os.Environ(), "PATH="+m.scratch+":"+os.Getenv("PATH"),
		gatewayVariable+"="+filepath.Join(m.scratch, "ledger.sqlite")+":"+string(m.dir)+":"+m.project.Repo.Dir)
	cmd.Stderr, cmd.WaitDelay = m.t.Output(), time.Second
	turns, err := cmd.StdoutPipe()
	must(m.t, err)
	must(m.t, cmd.Start())
	must(m.t, os.WriteFile(filepath.Join(m.scratch, "pid"), fmt.Append(nil, cmd.Process.Pid), 0o600))
	dead := make(chan struct{})
	m.dead = dead
	m.t.Cleanup(func() { <-dead })
	go func() {
		defer close(dead)
		for lines := bufio.NewScanner(turns); lines.Scan(); {
			m.awake.Store(lines.Text(), true)
		}
		_ = cmd.Wait() // It never ends well.
		m.awake.Clear()
	}()
}

func (m *mortal) isDead() bool {
	select {
	case <-m.dead:
		return true
	default:
		return false
	}
}

func (m *mortal) isAwake(id string) bool {
	_, awake := m.awake.Load(id)
	return awake
}

func (m *mortal) ship(id string) {
	m.t.Helper()
	m.awake.Delete(id)
	_, err := m.ownLedger().
		Do(m.t.Context(), task.Actor{Name: "forge-agent", Agent: true, Worker: "forge", Roles: []task.Role{task.AsWorker}},
			id, task.Move{Action: task.Ship, Worker: "forge"})
	must(m.t, err)
}

func TestKillWhileTheCheckoutMovesLandsTheTaskOnce(t *testing.T) {
	const moving = `case "$*" in *"fleetmind: land"*) %s;; esac`
	for name, c := range map[string]struct{ fuse, meanwhile, left string }{
		"between two files":        {"", "test -e d/1 -a ! -e z", ""},
		"in the middle of a file":  {"", "printf 'ne' > d/1", ""},
		"and the person goes on":   {"", "rm .git/index.lock; echo mine > tests/data; touch new; git add new; git commit -qm Mine", "M tests/data"},
		"before the ref":           {fmt.Sprintf(moving, "die"), "test -e z", ""},
		"with the ref locked":      {fmt.Sprintf(moving, `touch "$2/.git/HEAD.lock" "$2/.git/refs/heads/main.lock"; die`), "true", ""},
		"after the ref":            {fmt.Sprintf(moving, `: > fuse; git "$@"; die`), "true", ""},
		"and the person rewrites":  {fmt.Sprintf(moving, `: > fuse; git "$@"; die`), "rm .git/index.lock; touch new; git add new; git commit -q --amend --no-edit", ""},
		"and the person has edits": {fmt.Sprintf(moving, "die"), "rm .git/index.lock; echo mine > z", "?? z"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMortal(t)
			if m.fuse(c.fuse); c.fuse == "" {
				m.sh(`echo 'y filter=fatal' > .git/info/attributes
					git config filter.fatal.smudge 'rm .git/info/attributes; kill -9 $(cat ` + m.scratch + `/pid); sleep 600'`)
			}
			id := m.delegate(nil)
			m.start()
			ledgertest.Until(t, "the turn", func() bool { return m.isAwake(id) })
			m.in(id, "mkdir d; echo new | tee a.txt d/1 y > z; rm log-path")
			m.ship(id)
			<-m.dead
			m.sh(c.meanwhile)
			m.start()
			if c.left == "?? z" {
				m.until(id, "to be held", func(t *task.Task) bool { return t.State.Hold != nil })
				same(t, "the checkout", m.sh("git status --porcelain; cat z; rm z"), c.left+"\nmine")
				c.left = ""
			}
			landed := m.reaches(id, task.StageMerged).Landed()
			m.putAway(id)
			same(t, "the task's commits", m.sh("git log --format=%H --grep "+id), landed)
			same(
				t,
				"the checkout",
				m.sh("git status --porcelain; find .git -name '*.lock' -o -name 'fleetmind-*'"),
				c.left,
			)
			same(t, "the files", m.sh("cat a.txt d/1 y z"), "new\nnew\nnew\nnew")
		})
	}
}

// In these, # is a number that is new each time. Any of them may fail, as a person's may.
var (
	personsCommands = []string{
		"echo # > person-#; git add person-#; git commit -qm 'Person #' person-#",
		"echo # >> a.txt; git commit -qm 'Person #' a.txt",
		"git log -1 --format=%s | grep Person && git commit -q --amend --only -m 'Person #'",
		"git log -1 --format=%s | grep Person && git reset -q --keep HEAD^",
		"echo # >> tests/data", "echo # > person-#; git add person-#", "touch person-#",
		"echo # >> tests/data; git stash push -q tests/data", "git stash pop -q",
		"git branch topic-#", "git tag tag-#", "git config person.key #", "git gc -q --prune=now",
		"git checkout -q --detach", "git checkout -q main", "git checkout -q main",
		"GIT_SEQUENCE_EDITOR='sed -i 1ibreak' git rebase -qi --autostash HEAD", "git rebase --abort",
	}
	workersCommands = []string{
		"git add .; git commit -qm #",
		"git stash; git stash pop",
		"git stash -u; git stash pop",
		"git add .; git reset -q --soft main; git commit -qm #",
		"git config person.key #",
		"git checkout -qb topic-#",
		"git tag tag-#",
		"git gc -q --prune=now",
		"git branch -f main",
		"touch .git/index.lock",
		"git update-ref -d refs/stash",
		"git push --all",
		"git pull",
		"git merge main",
		"git config core.hooksPath #",
	}
)

// personsState is what only the person may change. A task's files, which are named for it, come and go.
const personsState = `git for-each-ref | grep -vE 'refs/heads/(main|fleetmind.*)$' || true; git stash list; cat .git/config; git log --format=%H --grep Person main
	git --no-optional-locks status --porcelain -- a.txt tests 'person-*'; cat a.txt tests/data person-* 2>/dev/null || true; git symbolic-ref -q HEAD || true`

func TestEverydayGitAndCrashesHarmNobodysWork(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			m, dice := newMortal(t), rand.New(rand.NewPCG(seed, 20))
			pick := func(commands []string, n int) string {
				return strings.ReplaceAll(commands[dice.IntN(len(commands))], "#", fmt.Sprint(n))
			}
			left, crashes := m.sh(personsState), 0
			shipped := map[string]string{} // what each task's own file held at its last ship
			var ids []string
			var seats [2]string
			m.start()
			for n := range 120 {
				if m.isDead() {
					crashes++
					m.start()
				}
				seat := &seats[dice.IntN(2)]
				if *seat == "" || !m.Task(*seat).Open() {
					*seat = m.delegate(needsSignoff)
					ids = append(ids, *seat)
				}
				switch id, roll := *seat, dice.IntN(20); {
				case roll < 7:
					same(t, "the person's state", m.sh(personsState), left)
					_, _ = shell(m.project.Repo.Dir, pick(personsCommands, n))
					left = m.sh(personsState)
				case roll < 9:
					m.fuse(
						fmt.Sprintf(
							"echo >> count; test $(wc -l < count) -lt %d || { rm count; die; }",
							1+dice.IntN(120),
						),
					)
				case m.Task(id).Stage() == task.StageSignoff:
					m.as(
						person,
						id,
						task.Move{
							Action: []task.Action{task.Signoff, task.Signoff, task.Signoff, task.Rework, task.Abandon}[dice.IntN(5)],
							Note:   "So.",
						},
					)
				case m.isAwake(id):
					_, _ = shell(
						m.project.Repo.Folder(id),
						fmt.Sprint("echo ", n, " > task-", id, "; ", pick(workersCommands, n)),
					)
					if roll >= 13 {
						shipped[id] = m.in(id, fmt.Sprint("echo ", n, " | tee task-", id))
						m.ship(id)
					}
				default:
					time.Sleep(150 * time.Millisecond) // The engine is at work, and anything may come next.
				}
			}

			m.fuse("")
			same(t, "the person's state", m.sh(personsState), left)
			m.sh("kill -9 $(cat " + m.scratch + "/pid) || true")
			<-m.dead
			_, _ = shell(m.project.Repo.Dir, "git rebase --abort")
			left = m.sh(personsState)
			m.start()
			landings := 0
			for _, id := range ids {
				if ended := m.until(
					id,
					"to land or rest",
					func(t *task.Task) bool { return t.Stage() != task.StageLanding },
				); ended.Open() {
					m.as(person, id, task.Move{Action: task.Abandon})
				}
				m.putAway(id)
				if landed := m.Task(id).Landed(); landed != "" {
					landings++
					same(
						t,
						"what landed",
						m.sh("git show --format= --name-only "+landed+"; git show "+landed+":task-"+id),
						"task-"+id+"\n"+shipped[id],
					)
					same(t, "its commits", m.sh("git log --format=%H --grep 'Task: "+id+"' main"), landed)
				} else if shipped[id] != "" {
					holds(
						t,
						m.sh("git log -p --full-history -m fleetmind/"+id+" -- task-"+id)+"\n",
						"\n+"+shipped[id]+"\n",
					)
				}
			}
			same(t, "the person's state", m.sh(personsState), left)
			same(t, "what is left of ours", m.sh("git status --porcelain -- 'task-*'; find .git -name '*.lock'"), "")
			t.Logf("%d tasks, %d landings, %d crashes", len(ids), landings, crashes)
			if len(shipped) == 0 {
				t.Error("nothing was shipped")
			}
		})
	}
}
