package cli

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/fleetmind/internal/config"
	"github.com/clawcrew/clawcrew/tools/bridge"
	"github.com/clawcrew/clawcrew/tools/bridge/doctor"
)

type doctorCommand struct {
	doctor.Flags
	info  bridge.Info
	tools func(*config.Config) map[string][]bridge.ToolSpec
}

func (c *doctorCommand) Run(ctx context.Context, cli *CLI, setup *bridge.Setup, console *bridge.Console) error {
	findings := doctor.Host(setup, c.info)
	cfg, err := cli.config(setup)
	if err != nil {
		fix := "edit plugins.entries." + c.info.ID + ".config"
		return c.Report(console.Out, append(findings, doctor.Fail("config", err.Error(), fix)))
	}
	findings = slices.Concat(
		findings,
		checkRoles(setup, cfg),
		checkWakes(cfg),
		checkHostSettings(setup, cfg),
		checkGrant(
			setup,
			cfg,
			c.info,
		),
		checkProjects(ctx, setup, cfg),
		checkConfinement(ctx, setup, cfg),
		checkGateway(setup),
	)
	tools := c.tools(cfg)
	for _, agent := range slices.Sorted(maps.Keys(tools)) {
		findings = append(findings, doctor.Tools(setup, c.info, []string{agent}, tools[agent]...)...)
	}
	l, name := cfg.Open(setup.StateDir, slog.New(slog.DiscardHandler))
	defer l.Close()
	return c.Report(console.Out, slices.Concat(findings, checkLedger(ctx, l, name, cfg), checkBuses(cfg)))
}

func checkRoles(setup *bridge.Setup, cfg *config.Config) []doctor.Finding {
	findings := slices.Concat(
		doctor.Agents(setup, "workerAgentIds", slices.Sorted(maps.Keys(cfg.WorkerAgentIDs))...),
		doctor.Agents(setup, "reviewerAgentIds", cfg.ReviewerAgentIDs...),
		doctor.Agents(setup, "pmAgentIds", cfg.PMAgentIDs...))
	if cfg.PM != nil && cfg.PM.AgentID != "" {
		findings = append(findings, doctor.Agents(setup, "terminalEvents.pmAgentId", cfg.PM.AgentID)...)
	}
	if _, err := cfg.Served(); err != nil {
		findings = append(
			findings,
			doctor.Fail("agents", err.Error(), "bind each in workerAgentIds, to a worker id of its own"),
		)
	}
	for _, sender := range cfg.ReviewerSenderIDs {
		if channel, id, _ := strings.Cut(sender, ":"); channel == "" || id == "" {
			findings = append(findings, doctor.Fail(
				"senders",
				fmt.Sprintf(
					"reviewerSenderIds has %q, which can match nobody",
					sender,
				),
				"write it as channel:id, such as telegram:123456",
			))
		}
	}
	return findings
}
