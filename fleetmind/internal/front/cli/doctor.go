package cli

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/fleetmind/internal/config"
	"github.com/clawcrew/clawcrew/fleetmind/internal/wiring"
	"github.com/clawcrew/clawcrew/tools/bridge"
	"github.com/clawcrew/clawcrew/tools/bridge/doctor"
)

type doctorCommand struct {
	doctor.Flags
	info  bridge.Info
	tools func(*config.Config) map[string][]bridge.ToolSpec
}

func (c *doctorCommand) Run(ctx context.Context, cli *CLI, setup *bridge.Setup, console *bridge.Console) error {
	return c.Finish(ctx, setup, c.info, console, c.examine(ctx, cli, setup))
}

func (c *doctorCommand) examine(ctx context.Context, cli *CLI, setup *bridge.Setup) []doctor.Finding {
	findings := doctor.Host(setup, c.info)
	cfg, err := cli.config(setup)
	if err != nil {
		fix := "edit plugins.entries." + c.info.ID + ".config"
		return append(findings, doctor.Fail("config", err.Error(), fix))
	}
	findings = slices.Concat(
		findings,
		checkRoles(setup, cfg),
		checkWakes(cfg),
		checkHostSettings(setup, cfg),
		checkGrant(setup, cfg, c.info),
		checkProjects(ctx, setup, cfg),
		checkConfinement(ctx, setup, cfg),
		checkGateway(setup),
	)
	tools := c.tools(cfg)
	for _, agent := range slices.Sorted(maps.Keys(tools)) {
		findings = append(findings, doctor.Tools(setup, c.info, []string{agent}, tools[agent]...)...)
	}
	l, name := wiring.Ledger(cfg, setup.StateDir, slog.New(slog.DiscardHandler))
	defer l.Close()
	return slices.Concat(findings, checkLedger(ctx, l, name, cfg), checkBuses(cfg))
}

// findingList collects what a check finds.
type findingList []doctor.Finding

func (l *findingList) add(findings ...doctor.Finding)  { *l = append(*l, findings...) }
func (l *findingList) pass(check, message string)      { l.add(doctor.Pass(check, message)) }
func (l *findingList) warn(check, problem, fix string) { l.add(doctor.Warn(check, problem, fix)) }
func (l *findingList) fail(check, problem, fix string) { l.add(doctor.Fail(check, problem, fix)) }

// offer adds a finding whose fix is a setting. --fix writes the setting only if it may do so unasked.
func (l *findingList) offer(status doctor.Status, check, problem string, setting doctor.Setting, unasked bool) {
	finding := doctor.Finding{Check: check, Status: status, Message: problem, Fix: setting.Command()}
	if unasked {
		finding = finding.MendedBy(setting)
	}
	l.add(finding)
}

func checkRoles(setup *bridge.Setup, cfg *config.Config) (found findingList) {
	workerAgents := slices.Sorted(maps.Keys(cfg.WorkerAgentIDs))
	found.add(doctor.Agents(setup, "workerAgentIds", workerAgents...)...)
	found.add(doctor.Agents(setup, "reviewerAgentIds", cfg.ReviewerAgentIDs...)...)
	found.add(doctor.Agents(setup, "pmAgentIds", cfg.PMAgentIDs...)...)
	if cfg.PM != nil && cfg.PM.AgentID != "" {
		found.add(doctor.Agents(setup, "terminalEvents.pmAgentId", cfg.PM.AgentID)...)
	}
	if _, err := cfg.Served(); err != nil {
		found.fail("agents", err.Error(), "bind each in workerAgentIds, to a worker id of its own")
	}
	for _, sender := range cfg.ReviewerSenderIDs {
		if channel, id, _ := strings.Cut(sender, ":"); channel == "" || id == "" {
			problem := fmt.Sprintf("reviewerSenderIds has %q, which can match nobody", sender)
			found.fail("senders", problem, "write it as channel:id, such as telegram:123456")
		}
	}
	return found
}
