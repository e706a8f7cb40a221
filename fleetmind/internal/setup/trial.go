package setup

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/results"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
	"github.com/clawcrew/clawcrew/tools/verify/judge"
)

// try runs a project's commands as the gateway will, and returns the checks to keep. If they are only proposed, the person may drop one that fails.
func (p *planner) try(
	ctx context.Context,
	project *project.Project,
	folder string,
	want config.Project,
	proposed bool,
	out io.Writer,
) (kept []string, err error) {
	shell, err := project.Judge().OpenShell(ctx, judge.ChecksCache, folder)
	if err != nil {
		return nil, err
	}
	defer shell.Close()
	var seen results.Run
	var failed []proof.CommandRun
	for i, line := range slices.Concat(want.Setup, want.Checks) {
		isCheck := i >= len(want.Setup)
		fmt.Fprintf(out, "  %s ... ", line)
		c, tests, err := runLine(ctx, shell, line, isCheck)
		if err != nil {
			fmt.Fprintln(out, "stopped")
			return nil, err
		} else if c.Exit != 0 {
			fmt.Fprintf(out, "failed\n%s\n", c.Output)
			if failed = append(failed, c); !isCheck || !proposed {
				return nil, failure(project, c)
			}
			continue
		}
		fmt.Fprintf(out, "passed in %.1f s\n", c.Seconds)
		if seen.Add(tests); isCheck {
			kept = append(kept, line)
		}
	}
	for _, c := range failed {
		if len(kept) == 0 || p.Yes ||
			!p.ask(ctx, fmt.Sprintf("`%s` fails, and other checks pass. Go on without it?", c.Command)) {
			return nil, failure(project, c)
		}
	}
	switch n := len(seen.With(results.Passed)); {
	case n > 0:
		fmt.Fprintf(out, "It saw %s pass.\n", text.Count(n, "test"))
	case len(seen.Runners) > 0 && !seen.Scripts:
		return nil, fmt.Errorf(
			"%s ran, and no test passed on %s, so nothing would show that work is done; commit a test, or name other commands with --check",
			strings.Join(seen.Runners, " and "),
			project.Repo.Branch,
		)
	default:
		fmt.Fprintln(out, "It saw only the exit status. "+judge.NoResultsAdvice)
	}
	return kept, nil
}

// runLine reads test results only from a check.
func runLine(
	ctx context.Context,
	shell *judge.Shell,
	line string,
	isCheck bool,
) (proof.CommandRun, *results.Run, error) {
	if isCheck {
		return shell.RunCheck(ctx, line)
	}
	ran, err := shell.Run(ctx, line)
	return ran, &results.Run{}, err
}

func failure(project *project.Project, c proof.CommandRun) error {
	return fmt.Errorf(
		"`%s` fails on %s with status %d, so no work could land. A check sees only what is committed. %s "+
			"--read-path, --write-path and --pass-env set those. Or mend the command, or name others with --check and --setup",
		c.Command,
		project.Repo.Branch,
		c.Exit,
		project.Access.Advice(),
	)
}
