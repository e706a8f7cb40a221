package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
	"github.com/clawcrew/clawcrew/tools/bridge"
	"github.com/clawcrew/clawcrew/tools/bridge/doctor"
	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
	"github.com/clawcrew/clawcrew/tools/verify/judge"
)

// checkGrant only warns: all else works without the grant.
func checkGrant(setup *bridge.Setup, cfg *config.Config, info bridge.Info) []doctor.Finding {
	var lost []string
	if len(cfg.PMAgentIDs) > 0 {
		lost = append(lost, "the PM is not told of its workers and projects")
	}
	if len(cfg.Projects) > 0 && cfg.Worker != nil {
		lost = append(lost, "a turn for a stopped task is ended only once it has begun")
	}
	if lost == nil {
		return nil
	}
	findings := doctor.ConversationGrant(setup, info)
	for i, f := range findings {
		if f.Status == doctor.Fault {
			findings[i] = doctor.Warn(f.Check, f.Message+": "+strings.Join(lost, ", and "), f.Fix)
		}
	}
	return findings
}

func checkProjects(ctx context.Context, setup *bridge.Setup, cfg *config.Config) (findings []doctor.Finding) {
	for _, name := range slices.Sorted(maps.Keys(cfg.Projects)) {
		p, key := cfg.Projects[name], "projects."+name
		switch {
		case p.Repo == "" && (len(p.Checks) > 0 || p.Reviewer != "" || p.AutoMerge):
			findings = append(
				findings,
				doctor.Warn(
					"projects",
					key+" has no repo, so its checks, reviewer and autoMerge do nothing",
					"set "+key+".repo",
				),
			)
		case p.Repo != "" && cfg.Worker != nil: // Only a gateway that wakes workers uses the repository.
			dir := local.In(setup.StateDir)
			gateways, _ := dir.UserPath() // Before the gateway's first start, this terminal's is the best guess.
			p.Path = cmp.Or(p.Path, gateways)
			findings = append(findings, checkRepository(ctx, key, p.Open(name, dir))...)
			if p.PullRequests != nil && p.PullRequests.IssueLabel != "" && len(cfg.PMAgentIDs) == 0 {
				findings = append(
					findings,
					doctor.Warn(
						"forge",
						key+" has an issueLabel, and this gateway has no PM to plan issues",
						"set pmAgentIds",
					),
				)
			}
			if p.Reviewer != "" {
				findings = append(findings, doctor.Agents(setup, key+".reviewer", p.Reviewer)...)
			}
		}
	}
	return findings
}

func checkRepository(ctx context.Context, key string, p *project.Project) (findings []doctor.Finding) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	var tip gitstore.Commit
	err := p.Repo.Repository().Usable(ctx)
	if err == nil {
		tip, err = p.Repo.Line().Peek(ctx)
	}
	if err != nil {
		return []doctor.Finding{doctor.Fail("projects", key+": "+text.Line(err.Error(), 600), "mend that, or "+key)}
	}
	if p.Pulls != nil {
		if err := p.TryForge(ctx); err != nil {
			findings = append(
				findings,
				doctor.Fail("forge", key+": "+text.Line(err.Error(), 600), "mend that, or "+key+".pullRequests"),
			)
		} else {
			findings = append(
				findings,
				doctor.Pass(
					"forge",
					fmt.Sprintf("%s: the token in %s can do all that is needed", key, p.Pulls.TokenEnv),
				),
			)
		}
	}
	if followed := p.Repo.Line(); p.Follow != "" {
		followed.Branch = p.Follow
		if _, err := followed.Peek(ctx); err != nil {
			findings = append(
				findings,
				doctor.Fail("projects", key+": "+text.Line(err.Error(), 600), "mend that, or "+key+".follow"),
			)
		}
	} else if own := p.Repo.Repository().CheckedOut(ctx); p.Repo.Remote == "" && p.Repo.Branch != "main" && p.Repo.Branch != "master" && (own == "main" || own == "master") {
		findings = append(
			findings,
			doctor.Warn(
				"projects",
				fmt.Sprintf(
					"%s lands on %s, which takes in nothing of %s, so tasks may start from stale code",
					key,
					p.Repo.Branch,
					own,
				),
				"set "+key+".follow to "+string(own),
			),
		)
	}
	for _, line := range p.Policy.Commands() {
		if program := p.Access.MissingProgram(ctx, line); program != "" {
			findings = append(
				findings,
				doctor.Fail(
					"projects",
					fmt.Sprintf("%s runs %q, and %s is not on PATH", key, line, program),
					"install it, or add its folder to "+key+".path",
				),
			)
		}
	}
	if len(p.Policy.Checks) == 0 {
		findings = append(
			findings,
			doctor.Warn("projects", key+" has no checks, so nothing shows that its work is done", "set "+key+".checks"),
		)
	}
	if latest := p.Judge().LatestResults(); latest != nil && len(latest.Tests) == 0 {
		findings = append(
			findings,
			doctor.Warn(
				"results",
				key+" gives no result for each test, so any change to a test needs a person",
				judge.NoResultsAdvice,
			),
		)
	}
	if flaky := p.Judge().Flaky(); len(flaky) > 0 {
		names := slices.SortedFunc(
			maps.Keys(flaky),
			func(a, b string) int { return cmp.Or(flaky[b]-flaky[a], cmp.Compare(a, b)) },
		)
		findings = append(
			findings,
			doctor.Warn(
				"flaky",
				key+" has tests that failed and then passed alone, the most often first: "+text.Line(
					text.Some(names, len(names), 20),
					3000,
				),
				"mend them, or set "+key+".checkConcurrency to 1 if they cannot run twice at once; then delete "+p.Judge().
					FlakyFile(),
			),
		)
	}
	if findings == nil {
		return []doctor.Finding{
			doctor.Pass(
				"projects",
				fmt.Sprintf(
					"%s: %s is at %s, and its commands are on PATH",
					key,
					p.Repo.Branch,
					proof.Short(string(tip)),
				),
			),
		}
	}
	return findings
}

// checkGateway reads what the gateway's process has left in the state folder.
func checkGateway(setup *bridge.Setup) (findings []doctor.Finding) {
	dir := local.In(setup.StateDir)
	saved, err := config.Read(setup)
	running, runningErr := dir.Running()
	spending, spendingErr := dir.Spending()
	for _, err := range []error{runningErr, spendingErr} {
		if err != nil {
			findings = append(
				findings,
				doctor.Fail(
					"state",
					err.Error(),
					"do as it says, then run `openclaw plugins reload fleetmind-delegation`",
				),
			)
		}
	}
	if err == nil && setup.HostConfig != nil && running.Alive() && running.Digest != local.Digest(saved) {
		findings = append(
			findings,
			doctor.Fail("config", "the running config is out of date: the gateway has not taken up the last change",
				"run `openclaw plugins reload fleetmind-delegation` once no turn is running, or restart the gateway"),
		)
	}
	if dir.Paused() {
		findings = append(
			findings,
			doctor.Warn("paused", "this gateway starts no runs", "run `openclaw fleetmind resume`"),
		)
	}
	if n := spending.On(time.Now()).Plus(spending.On(time.Now().AddDate(0, 0, -1))).Unreported; n > 0 {
		findings = append(findings, doctor.Warn(
			"usage",
			fmt.Sprintf(
				"the runtime reported no usage for %s since yesterday, so what tasks spend is unknown, and budgets cannot hold",
				text.Count(n, "model call"),
			),
			"give the workers a model or runtime that reports its usage",
		))
	}
	return findings
}
