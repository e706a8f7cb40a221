package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/results"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
	"github.com/clawcrew/clawcrew/tools/verify/judge"
	"github.com/clawcrew/clawcrew/tools/verify/sandbox"
)

// trialRun runs the commands of a trial, and shows the person how each comes out.
type trialRun struct {
	*planner
	opened *project.Project
	// want gains the hosts that the person allows, and loses the checks that they drop.
	want  *config.Project
	shell *judge.Shell
	// proposed says that the checks are our suggestion, so that the person may drop one that fails.
	proposed bool
}

// errAllowedMore ends a run after which the person has allowed more hosts.
var errAllowedMore = errors.New("more hosts are allowed now")

// repeatWhileAllowing runs the commands in a copy of the branch, and again in a new copy whenever hosts are allowed.
func (t trialRun) repeatWhileAllowing(ctx context.Context, folder string) error {
	for {
		err := t.once(ctx, folder)
		if !errors.Is(err, errAllowedMore) {
			return err
		}
		t.opened.Access.Network.Hosts = t.want.AllowHosts
		if err := sandbox.RemoveAll(folder); err != nil {
			return fmt.Errorf("clear the trial's copy: %w", err)
		}
		if _, err := copyBranch(ctx, t.opened.Repo, folder); err != nil {
			return err
		}
	}
}

func (t trialRun) once(ctx context.Context, folder string) (err error) {
	t.shell, err = t.opened.Judge().OpenShell(ctx, judge.ChecksCache, folder)
	if err != nil {
		return err
	}
	defer t.shell.Close()
	if err := t.setUp(ctx, t.want.Setup); err != nil {
		return err
	}
	kept, err := t.check(ctx, t.want.Checks)
	if err != nil {
		return err
	}
	t.want.Checks = kept
	return nil
}

func (t trialRun) setUp(ctx context.Context, lines []string) error {
	for _, line := range lines {
		fmt.Fprintf(t.out, "  %s ... ", line)
		ran, err := t.shell.Run(ctx, line)
		t.showEnd(ctx, ran, err)
		if err != nil {
			return err
		}
		if err := t.offerRefusedHosts(ctx, ran); err != nil {
			return err
		}
		if ran.Exit != 0 {
			return t.failure(ran)
		}
	}
	return nil
}

// check runs the checks, and returns the ones to keep.
func (t trialRun) check(ctx context.Context, lines []string) (kept []string, _ error) {
	var seen results.Run
	var failed []proof.CommandRun
	for _, line := range lines {
		fmt.Fprintf(t.out, "  %s ... ", line)
		ran, tests, err := t.shell.RunCheck(ctx, line)
		t.showEnd(ctx, ran, err)
		if err != nil {
			return nil, err
		}
		if err := t.offerRefusedHosts(ctx, ran); err != nil {
			return nil, err
		}
		switch {
		case ran.Exit == 0:
			seen.Add(tests)
			kept = append(kept, line)
		case t.proposed && ran.ServicePort == 0:
			failed = append(failed, ran)
		default:
			return nil, t.failure(ran)
		}
	}
	for _, ran := range failed {
		if len(kept) == 0 || t.Yes { // Only a person who is asked may drop a check.
			return nil, t.failure(ran)
		}
		dropped := t.ask(ctx, fmt.Sprintf("`%s` fails, and other checks pass. Go on without it?", ran.Command))
		if !dropped {
			return nil, t.failure(ran)
		}
	}
	return kept, t.showTests(&seen)
}

// showEnd ends the line that names a command.
func (t trialRun) showEnd(ctx context.Context, ran proof.CommandRun, err error) {
	switch {
	case err != nil:
		fmt.Fprintln(t.out, "stopped")
	case ran.Exit != 0:
		fmt.Fprintf(t.out, "failed%s\n%s\n", t.withPrograms(ctx, ran.Command), ran.Output)
	default:
		fmt.Fprintf(t.out, "passed in %.1f s%s\n", ran.Seconds, t.withPrograms(ctx, ran.Command))
	}
}

// showTests says what the checks have shown. A test runner that passes with no test is an error.
func (t trialRun) showTests(seen *results.Run) error {
	if passed := len(seen.With(results.Passed)); passed > 0 {
		fmt.Fprintf(t.out, "It saw %s pass.\n", text.Count(passed, "test"))
		return nil
	}
	if len(seen.Runners) > 0 && !seen.Scripts {
		const format = "%s ran, and no test passed on %s, so nothing would show that work is done; " +
			"commit a test, or name other commands with --check"
		return fmt.Errorf(format, strings.Join(seen.Runners, " and "), t.opened.Repo.Branch)
	}
	fmt.Fprintln(t.out, "It saw only the exit status. "+judge.NoResultsAdvice)
	return nil
}

func (t trialRun) failure(ran proof.CommandRun) error {
	if hosts := allowable(ran.Refused); len(hosts) > 0 {
		const format = "`%s` fails on %s, after the network was closed to it. If it needs those hosts, run this again with %s"
		return fmt.Errorf(format, ran.Command, t.opened.Repo.Branch, AllowFlags(hosts))
	}
	if ran.ServicePort != 0 {
		const format = "the service `%s` did not answer on port %d, so no check could run. %s"
		return fmt.Errorf(format, ran.Command, ran.ServicePort, cmp.Or(ran.Lack, "Mend it with --service"))
	}
	if ran.Lack != "" {
		const format = "`%s` fails on %s with status %d, so no work could land. %s"
		return fmt.Errorf(format, ran.Command, t.opened.Repo.Branch, ran.Exit, ran.Lack)
	}
	const format = "`%s` fails on %s with status %d, so no work could land. A check sees only what is committed. %s " +
		"--read-path, --write-path, --pass-env, --allow-host and --local-port set those. " +
		"Or mend the command, or name others with --check and --setup"
	return fmt.Errorf(format, ran.Command, t.opened.Repo.Branch, ran.Exit, t.opened.Access.Advice())
}
