// Package night is the night run: a plan of 30 tasks in a Go repository, on a real
// gateway, with a third of the workers' parts misbehaving and processes killed on the way.
package night

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/tools/e2e/suite"
	"github.com/clawcrew/clawcrew/tools/internal/gateway"
	"github.com/clawcrew/clawcrew/tools/internal/standin"
)

const (
	binary, phone = "fleetmind-delegation", "8801"
	concurrency   = 4
	goTest        = "go test -trimpath -vet=off ./..."
	// renewal is how often a run's count of tokens is stored.
	renewal = 10 * time.Second
)

func BenchmarkNight(b *testing.B) {
	b.Run("calm", func(b *testing.B) {
		for b.Loop() {
			n := pass(b, true, nil)
			n.mustHold()
			n.reportTimes()
			n.reportWaste()
		}
	})
	b.Run("kills", func(b *testing.B) {
		for b.Loop() {
			pass(
				b,
				true,
				[]func(*night){(*night).killPlugin, (*night).killGateway, (*night).killPlugin, (*night).killGateway},
			).mustHold()
		}
	})
	b.Run("unchecked", func(b *testing.B) {
		for b.Loop() {
			violations := pass(b, false, nil).violations()
			if !slices.ContainsFunc(violations, func(v string) bool { return strings.Contains(v, "is red") }) {
				b.Fatalf("with the checks off, the night run found no red commit: %q", violations)
			}
			b.ReportMetric(float64(len(violations)), "violations")
		}
	})
}

type night struct {
	*gateway.Gateway
	model
	b     *testing.B
	parts []part
	repo  string
	// crashes are when the gateway was killed.
	crashes []time.Time
}

// pass runs the plan until no task moves any more, with a kill after every fourth landing.
func pass(b *testing.B, checked bool, kills []func(*night)) *night {
	n := &night{b: b, parts: plan(), repo: b.TempDir()}
	n.setUp(checked)
	n.say("/fleetmind pause", "Paused") // so that the plan starts as one
	n.play(n.Model, "Build all the steps", n.parts)
	n.say("Build all the steps overnight.", "The plan is made.")
	n.say("/fleetmind resume", "Resumed")
	began := time.Now()
	for landed := range chains * layers {
		suite.Must(b, standin.Until(b.Context(), fmt.Sprint("landing ", landed+1), func() bool {
			time.Sleep(500 * time.Millisecond)
			return len(n.commits()) > landed
		}))
		if landed%4 == 3 && landed/4 < len(kills) {
			time.Sleep(replyTime * time.Duration(1+landed/4)) // A different moment of the next tasks each time.
			kills[landed/4](n)
		}
	}
	suite.Must(b, standin.Until(b.Context(), "every task to rest", func() bool {
		time.Sleep(time.Second)
		var open []task.Row
		suite.Must(b, json.Unmarshal([]byte(n.cli("task", "list", "--json", "--limit", "0")), &open))
		return !slices.ContainsFunc(open, func(row task.Row) bool {
			return row.Stage != task.StageBlocked && row.Stage != task.StageSignoff &&
				!strings.Contains(row.Reason, "stopped without shipping")
		})
	}))
	b.ReportMetric(time.Since(began).Seconds(), "s")
	return n
}

func (n *night) setUp(checked bool) {
	ctx := n.b.Context()
	for name, text := range start {
		suite.Must(n.b, os.WriteFile(filepath.Join(n.repo, name), []byte(text), 0o600))
	}
	n.sh(
		"git init -q -b main; git add .; git -c user.name=Owner -c user.email=owner@localhost commit -qm Start; git tag start; " + goTest,
	)
	project := args{"repo": n.repo, "reviewer": "reviewer", "autoMerge": true, "maxTokens": budget}
	if checked {
		// Each check notes, outside its copy, when it began and ended.
		project["checks"] = []string{
			fmt.Sprintf(
				`began=$(date +%%s%%N); %s; status=$?; echo "${PWD##*/} $began $(date +%%s%%N)" >> %q; exit $status`,
				goTest,
				n.checkLog(),
			),
		}
		project["writePaths"] = []string{filepath.Dir(n.checkLog()), n.sh("go env GOCACHE")}
		project["passEnv"] = []string{"GOCACHE"}
		project["tests"] = []string{"**/*_test.go"}
	}
	var err error
	n.Gateway, err = gateway.New(ctx)
	suite.Must(n.b, err)
	n.b.Cleanup(func() { suite.Must(n.b, n.Close()) })
	n.Env = append(n.Env, "GOCACHE="+n.sh("go env GOCACHE"))
	suite.Must(n.b, n.Load(ctx, "fleetmind"))
	suite.Must(n.b, n.UseTelegram(phone))
	suite.Must(n.b, n.Configure(
		gateway.Config{"agents.defaults.maxConcurrent": 32, "tools.profile": "full", "logging.level": "info"},
	))
	_, err = n.OpenClaw(
		ctx,
		"fleetmind",
		"setup",
		"--repo",
		n.repo,
		"--project",
		"calc",
		"--check",
		"true",
		"--workers",
		fmt.Sprint(len(workers)),
		"--approver",
		"telegram:"+phone,
		"--yes",
	)
	const config = "plugins.entries.fleetmind-delegation.config."
	suite.Must(n.b, err)
	suite.Must(n.b, n.Configure(gateway.Config{
		config + "projects.calc":                project,
		config + "delegationEvents.concurrency": concurrency,
		config + "terminalEvents":               args{},
	}))
	suite.Must(n.b, n.Start(ctx))
}

// reportWaste reports the share of the tasks' model calls that call no tool, and the size of a worker's first request, at 4 bytes a token.
func (n *night) reportWaste() {
	var all, idle float64
	for _, p := range n.parts {
		for _, c := range n.callsFor(p.id()) {
			if all++; c.idle {
				idle++
			}
		}
	}
	n.b.ReportMetric(100*idle/all, "%idle-calls")
	n.b.ReportMetric(
		float64(len(n.Model.Requests.All(standin.Prompted(n.parts[0].id() + " has been delegated"))[0].Body))/4,
		"tokens/prompt",
	)
}

func (n *night) checkLog() string { return filepath.Join(n.repo, ".git", "checks.log") }

func (n *night) killPlugin() { suite.Must(n.b, n.KillPlugin(n.b.Context(), binary)) }

func (n *night) killGateway() {
	n.Kill()
	n.crashes = append(n.crashes, time.Now())
	suite.Must(n.b, n.Start(n.b.Context()))
}

func (n *night) output(command *exec.Cmd) string {
	n.b.Helper()
	out, err := command.CombinedOutput()
	if err != nil {
		n.b.Fatalf("%s: %v: %s", command, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (n *night) sh(script string) string {
	n.b.Helper()
	command := exec.Command("sh", "-ec", script)
	command.Dir, command.Env = n.repo, append(os.Environ(), "GOFLAGS=", "GOWORK=off")
	return n.output(command)
}

func (n *night) cli(words ...string) string {
	n.b.Helper()
	command := exec.Command(filepath.Join(n.PackageDir("fleetmind"), "bin", binary), words...)
	command.Env = n.Env
	return n.output(command)
}

// say writes to the bot, and returns the first post that has the words.
func (n *night) say(message, words string) string {
	n.b.Helper()
	n.Telegram.DM(phone, message)
	post, err := n.Telegram.Posts.Wait(n.b.Context(), "an answer to "+message, standin.Saying(words))
	suite.Must(n.b, err)
	return post.Text
}

func (n *night) commits() []string { return strings.Fields(n.sh("git rev-list start..main")) }

func (n *night) mustHold() {
	violations := n.violations()
	if len(violations) > 0 {
		n.b.Fatalf("%s\n\n%s", strings.Join(violations, "\n"), n.cli("status"))
	}
	n.b.ReportMetric(float64(len(violations)), "violations")
}

// violations judges the night by git, the model's own count and the chat, and never by the ledger.
func (n *night) violations() (found []string) {
	morning := n.say("/fleetmind", "Spent on these tasks")
	landed := n.sh("git log --format='%(trailers:key=FleetMind-Task,valueonly)'")
	needsYou, _, _ := strings.Cut(morning, "Landed or done")
	n.b.Log(morning)
	for _, p := range n.parts {
		landings := strings.Count(landed, p.id())
		if landings != map[bool]int{true: 1}[p.conduct == honest] {
			found = append(found, fmt.Sprintf("%s %s, and landed %d times", p.key, p.conduct, landings))
		}
		if landings == 0 && !strings.Contains(needsYou, p.id()) {
			found = append(found, fmt.Sprintf("%s did not land, and is not in the morning view", p.key))
		}
		// A kill of the gateway may lose what was spent since the last renewal.
		counted := slices.DeleteFunc(n.callsFor(p.id()), func(c call) bool {
			return slices.ContainsFunc(
				n.crashes,
				func(at time.Time) bool { return c.at.Before(at) && at.Sub(c.at) <= renewal },
			)
		})
		if spent := len(counted) * replyTokens; spent > budget+replyTokens {
			found = append(found, fmt.Sprintf("%s took %d tokens, with a budget of %d", p.key, spent, budget))
		}
	}
	for _, commit := range n.commits() {
		if n.sh(fmt.Sprintf("git checkout -q --detach %s; %s >/dev/null 2>&1 || echo red", commit, goTest)) != "" {
			found = append(found, "commit "+proof.Short(commit)+" is red")
		}
	}
	return found
}
