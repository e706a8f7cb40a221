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
// Its setting lists the ledger's file, our own folder and the repository, as a PATH does.
func serveUntilKilled(setting string) {
	paths := filepath.SplitList(setting)
	ledgerFile, home, repository := paths[0], paths[1], paths[2]
	log := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	l := ledger.New(sqlite.New(ledgerFile), log)
	host := hosttest.New(context.Background())
	host.OnTurn = func(ctx context.Context, turn *turn) (string, error) {
		began, _ := l.Get(ctx, turn.TaskID)
		fmt.Println(turn.TaskID)
		for ctx.Err() == nil { // The turn lasts as long as its claim.
			current, _ := l.Get(ctx, turn.TaskID)
			claim := current.State.Claim
			if claim == nil || began.State.Claim == nil || claim.ID != began.State.Claim.ID {
				break
			}
			time.Sleep(20 * time.Millisecond)
		}
		return "", nil
	}
	dir := local.Dir(home)
	meter, _ := dir.Meter()
	e := engine.New(l, &agent.Runner{Host: host, Dir: dir, Meter: meter, Log: log}, notify.NewChat(host))
	l.Changed = e.Changed
	quick := task.Backoff{First: 50 * time.Millisecond, Max: 100 * time.Millisecond}
	e.Agents = map[string]string{"forge": "forge-agent"}
	e.SweepEvery = quick.Max
	e.WatchEvery = quick.Max
	e.Retry = quick
	e.Run.Backoff = quick
	e.Projects = map[string]*project.Project{"demo": {
		Repo:      taskgit.Repo{Dir: repository, Branch: "main", Home: home, Project: "demo"},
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

// fusedGit runs the script named fuse before each of the engine's git commands. That script may call die.
const fusedGit = `#!/bin/sh
cd "${0%%/*}"
die() { : > fuse; kill -9 $PPID; exit 1; }
. ./fuse
exec '%s' "$@"
`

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
	paths := []string{filepath.Join(m.scratch, "ledger.sqlite"), string(m.dir), m.project.Repo.Dir}
	cmd.Env = append(os.Environ(), "PATH="+m.scratch+":"+os.Getenv("PATH"))
	cmd.Env = append(cmd.Env, gatewayVariable+"="+strings.Join(paths, ":"))
	cmd.Stderr = m.t.Output()
	cmd.WaitDelay = time.Second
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
	worker := task.Actor{Name: "forge-agent", Agent: true, Worker: "forge", Roles: []task.Role{task.AsWorker}}
	_, err := m.ownLedger().Do(m.t.Context(), worker, id, task.Move{Action: task.Ship, Worker: "forge"})
	must(m.t, err)
}

// The tests of gitstore kill a landing at more points.
func TestKillWhileTheCheckoutMovesLandsTheTaskOnce(t *testing.T) {
	for name, atRef := range map[string]string{"before the ref": "die", "after the ref": `: > fuse; git "$@"; die`} {
		t.Run(name, func(t *testing.T) {
			m := newMortal(t)
			m.fuse(`case "$*" in *"fleetmind: land"*) ` + atRef + ";; esac")
			id := m.delegate(nil)
			m.start()
			ledgertest.Until(t, "the turn", func() bool { return m.isAwake(id) })
			m.in(id, "echo new | tee a.txt > z; rm log-path")
			m.ship(id)
			<-m.dead
			m.sh("test -e z")
			m.start()
			landed := m.reaches(id, task.StageMerged).Landed()
			m.putAway(id)
			same(t, "the task's commits", m.sh("git log --format=%H --grep "+id), landed)
			const listLeftovers = "git status --porcelain; find .git -name '*.lock' -o -name 'fleetmind-*'"
			same(t, "the checkout", m.sh(listLeftovers), "")
			same(t, "the files", m.sh("cat a.txt z"), "new\nnew")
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
const personsState = `git for-each-ref | grep -vE 'refs/heads/(main|fleetmind.*)$' || true
	git stash list; cat .git/config; git log --format=%H --grep Person main
	git --no-optional-locks status --porcelain -- a.txt tests 'person-*'
	cat a.txt tests/data person-* 2>/dev/null || true
	git symbolic-ref -q HEAD || true`

// busyDay has a person, two workers and crashes take random turns.
type busyDay struct {
	*mortal
	dice *rand.Rand
	// personLeft is personsState as the person last left it.
	personLeft string
	ids        []string
	// seats hold the two tasks that are open.
	seats [2]string
	// shipped is what each task's own file held at its last ship.
	shipped map[string]string
	crashes int
}

func TestEverydayGitAndCrashesHarmNobodysWork(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			day := &busyDay{mortal: newMortal(t), dice: rand.New(rand.NewPCG(seed, 20)), shipped: map[string]string{}}
			day.personLeft = day.sh(personsState)
			day.start()
			for n := range 120 {
				day.step(n)
			}
			day.calmDown()
			for _, id := range day.ids {
				day.endAndCheck(id)
			}
			day.checkPersonsState()
			same(t, "what is left of ours", day.sh("git status --porcelain -- 'task-*'; find .git -name '*.lock'"), "")
			t.Logf("%d tasks, %d crashes", len(day.ids), day.crashes)
			if len(day.shipped) == 0 {
				t.Error("nothing was shipped")
			}
		})
	}
}

func (d *busyDay) pick(commands []string, n int) string {
	return strings.ReplaceAll(commands[d.dice.IntN(len(commands))], "#", fmt.Sprint(n))
}

func (d *busyDay) checkPersonsState() {
	d.t.Helper()
	same(d.t, "the person's state", d.sh(personsState), d.personLeft)
}

// personRuns runs a script that may fail.
func (d *busyDay) personRuns(script string) {
	_, _ = shell(d.project.Repo.Dir, script)
	d.personLeft = d.sh(personsState)
}

// pickTask returns one of the two open tasks, and replaces one that has ended.
func (d *busyDay) pickTask() string {
	seat := d.dice.IntN(len(d.seats))
	if d.seats[seat] == "" || !d.Task(d.seats[seat]).Open() {
		d.seats[seat] = d.delegate(needsSignoff)
		d.ids = append(d.ids, d.seats[seat])
	}
	return d.seats[seat]
}

func (d *busyDay) step(n int) {
	if d.isDead() {
		d.crashes++
		d.start()
	}
	id := d.pickTask()
	roll := d.dice.IntN(20)
	switch {
	case roll < 7:
		d.checkPersonsState()
		d.personRuns(d.pick(personsCommands, n))
	case roll < 9:
		const dieAfterSoManyCommands = "echo >> count; test $(wc -l < count) -lt %d || { rm count; die; }"
		d.fuse(fmt.Sprintf(dieAfterSoManyCommands, 1+d.dice.IntN(120)))
	case d.Task(id).Stage() == task.StageSignoff:
		actions := []task.Action{task.Signoff, task.Signoff, task.Signoff, task.Rework, task.Abandon}
		d.as(person, id, task.Move{Action: actions[d.dice.IntN(len(actions))], Note: "So."})
	case d.isAwake(id):
		write := fmt.Sprintf("echo %d | tee task-%s", n, id)
		_, _ = shell(d.project.Repo.Folder(id), write+"; "+d.pick(workersCommands, n))
		if roll >= 13 {
			d.shipped[id] = d.in(id, write)
			d.ship(id)
		}
	default:
		time.Sleep(150 * time.Millisecond) // The engine is at work, and anything may come next.
	}
}

// calmDown ends the crashes with a last one, and takes the person out of the way.
func (d *busyDay) calmDown() {
	d.fuse("")
	d.checkPersonsState()
	d.sh("kill -9 $(cat " + d.scratch + "/pid) || true")
	<-d.dead
	d.personRuns("git rebase --abort")
	d.start()
}

// endAndCheck ends a task, and checks that its last ship has landed once, or else is on its branch.
func (d *busyDay) endAndCheck(id string) {
	atRest := d.until(id, "to land or rest", func(t *task.Task) bool { return t.Stage() != task.StageLanding })
	if atRest.Open() {
		d.as(person, id, task.Move{Action: task.Abandon})
	}
	d.putAway(id)
	file := "task-" + id
	landed := d.Task(id).Landed()
	switch {
	case landed != "":
		same(d.t, "what landed", d.landedFiles(id), []string{file})
		same(d.t, "its text", d.sh("git show "+landed+":"+file), d.shipped[id])
		same(d.t, "its commits", d.sh("git log --format=%H --grep 'Task: "+id+"' main"), landed)
	case d.shipped[id] != "":
		history := d.sh("git log -p --full-history -m fleetmind/" + id + " -- " + file)
		holds(d.t, history+"\n", "\n+"+d.shipped[id]+"\n")
	}
}
