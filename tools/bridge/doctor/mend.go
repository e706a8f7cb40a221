package doctor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

// mender does the work of --fix. It changes the config only through the host's own command, which validates
// the result and writes all of it or nothing.
type mender struct {
	setup *bridge.Setup
	// command is the plugin's word after `openclaw`.
	command string
	// notices gets what the host says as it writes, such as whether the gateway needs a restart.
	notices io.Writer
}

// mend writes the findings' settings and examines the host again, until it finds nothing more to write.
// It takes several rounds when one obstacle hides another, or when two findings add to the same list.
func (m mender) mend(ctx context.Context, findings []Finding) Report {
	report := Report{Changes: []Change{}, Findings: findings}
	failed := func(problem, fix string) Report {
		report.Findings = append(report.Findings, Fail("fix", problem, fix))
		return report
	}
	if m.setup.HostConfig == nil {
		fix := "run `openclaw " + m.command + " doctor --fix`"
		return failed("run alone, this command cannot change the gateway's config", fix)
	}

	var tried []Finding
	for {
		round := nextRound(report.Findings, tried)
		if len(round) == 0 {
			return report
		}
		if err := m.write(ctx, round); err != nil {
			return failed(err.Error(), "mend that, and run this again")
		}
		tried = append(tried, round...)
		for _, finding := range round {
			report.Changes = append(report.Changes, Change{Check: finding.Check, Setting: *finding.Setting})
		}

		var err error
		report.Findings, err = m.examineAgain(ctx)
		if err != nil {
			problem := "the changes are written, but could not be checked: " + err.Error()
			return failed(problem, "run `openclaw "+m.command+" doctor`")
		}
	}
}

// nextRound returns the findings to mend in one write. Of those that set the same path it takes the first,
// since each was worked out from the value before the write. No finding is tried twice.
func nextRound(findings, tried []Finding) (round []Finding) {
	for _, finding := range findings {
		if finding.Setting == nil {
			continue
		}
		isSame := func(other Finding) bool { return other.Message == finding.Message }
		hasSamePath := func(other Finding) bool { return other.Setting.Path == finding.Setting.Path }
		if !slices.ContainsFunc(tried, isSame) && !slices.ContainsFunc(round, hasSamePath) {
			round = append(round, finding)
		}
	}
	return round
}

func (m mender) write(ctx context.Context, round []Finding) error {
	if err := ctx.Err(); err != nil {
		return fmt.Errorf("it was stopped before it wrote: %w", err)
	}
	var batch []Setting
	for _, finding := range round {
		batch = append(batch, *finding.Setting)
	}
	said, err := m.setup.HostCommand.Change(ctx, "", "config", "set", "--batch-json", string(text.JSON(batch, "")))
	fmt.Fprint(m.notices, said)
	return err
}

// examineAgain runs this same command without --fix. Only a new start of the host's command reads the new config.
func (m mender) examineAgain(ctx context.Context) ([]Finding, error) {
	args := []string{m.command}
	for _, arg := range m.setup.Args {
		flag, _, _ := strings.Cut(arg, "=")
		if flag != "--fix" && flag != "--json" {
			args = append(args, arg)
		}
	}
	cmd, err := m.setup.HostCommand.Prepare(ctx, append(args, "--json")...)
	if err != nil {
		return nil, err
	}
	report, err := Read(cmd)
	return report.Findings, err
}

// Read runs a doctor command that has --json, and returns its report. A report with a fault is no error.
func Read(cmd *exec.Cmd) (Report, error) {
	out, err := cmd.Output()
	var report Report
	notJSON := json.Unmarshal(out, &report)
	if notJSON == nil && report.Findings != nil {
		return report, nil
	}
	said := string(out)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		said += string(exit.Stderr)
	}
	if err == nil {
		err = errors.New("it printed something else")
	}
	return Report{}, fmt.Errorf("doctor gave no report (%w): %s", err, text.Tail(strings.TrimSpace(said), 2000))
}
