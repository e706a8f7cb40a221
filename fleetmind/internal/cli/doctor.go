package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/natsbus"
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
	findings = append(findings, checkRoles(setup, cfg)...)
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
	if cfg.Worker != nil {
		if _, err := cfg.ServedWorker(); err != nil {
			findings = append(findings, doctor.Fail("agents", err.Error(), "add it to workerAgentIds, with its worker id"))
		}
	}
	for _, sender := range cfg.ReviewerSenderIDs {
		if channel, id, _ := strings.Cut(sender, ":"); channel == "" || id == "" {
			findings = append(findings, doctor.Fail("senders",
				fmt.Sprintf("reviewerSenderIds has %q, which can match nobody", sender), "write it as channel:id, such as telegram:123456"))
		}
	}
	return findings
}

func checkLedger(ctx context.Context, l *ledger.Ledger, name string, cfg *config.Config) []doctor.Finding {
	reach, index := "check the file, and that its folder can be written", "check the file"
	if cfg.TableName != "" {
		reach = "check tableName, the region, the AWS credentials, and that they grant dynamodb:GetItem"
		index = "the table needs StatusIndex and ProjectStatusIndex, and the role needs dynamodb:Query on both"
	}
	if _, err := l.Get(ctx, "00000000"); err != nil && !errors.Is(err, task.NoSuchTask) {
		return []doctor.Finding{doctor.Fail("ledger", err.Error(), reach)}
	}
	findings := []doctor.Finding{doctor.Pass("ledger", name+" answers")}
	trouble, err := l.Trouble(ctx)
	if err == nil {
		_, err = l.List(ctx, ledger.Query{Statuses: []task.Status{task.Delegated}, Project: "doctor", Limit: 1})
	}
	if err != nil {
		return append(findings, doctor.Fail("indexes", err.Error(), index))
	}
	findings = append(findings, doctor.Pass("indexes", "tasks can be listed by status and by project"))
	for _, m := range trouble.Malformed {
		findings = append(findings, doctor.Fail("records", m.Error(), "mend or remove it in the ledger; until then it is skipped"))
	}
	return append(findings, checkReceipts(trouble.Stuck, cfg), checkStale(trouble.Stale))
}

func checkReceipts(stuck []task.Receipt, cfg *config.Config) doctor.Finding {
	if len(stuck) == 0 {
		return doctor.Pass("receipts", "none is stuck")
	}
	message := "stuck receipts: " + some(stuck, func(r task.Receipt) string { return r.TaskID })
	if cfg.PM == nil && !slices.ContainsFunc(stuck, func(r task.Receipt) bool { return !r.Fresh() }) {
		// Going without receipts is a choice.
		return doctor.Warn("receipts", message+"; nothing has tried to send them", "set terminalEvents on one gateway, if you want receipts")
	}
	return doctor.Fail("receipts", message, "see why with `openclaw fleetmind outbox list`, mend that, then run `openclaw fleetmind outbox retry`")
}

func checkStale(stale []task.Task) doctor.Finding {
	if len(stale) == 0 {
		return doctor.Pass("tasks", "none is stale")
	}
	return doctor.Fail("tasks", "stale tasks, untouched for 7 days: "+some(stale, func(t task.Task) string { return t.ID }),
		"move each on, or use `openclaw fleetmind task reassign` or `task abandon`")
}

// some counts records, and names the tasks of the first few.
func some[T any](records []T, id func(T) string) string {
	var ids []string
	for _, record := range records[:min(len(records), 10)] {
		ids = append(ids, id(record))
	}
	if len(ids) < len(records) {
		ids = append(ids, "…")
	}
	return fmt.Sprintf("%d (%s)", len(records), strings.Join(ids, ", "))
}

func checkBuses(cfg *config.Config) (findings []doctor.Finding) {
	check := func(block string, bus *natsbus.Bus, subjects []string) {
		if err := bus.Check(subjects); err != nil {
			findings = append(findings, doctor.Fail("nats", block+": "+err.Error(), "check that the server is up, and "+block+"'s servers and credentials"))
		} else {
			findings = append(findings, doctor.Pass("nats", fmt.Sprintf("%s: %s answers", block, bus)))
		}
	}
	if bus := cfg.WorkerBus(); bus != nil {
		if worker, err := cfg.ServedWorker(); err == nil {
			check("delegationEvents", bus, task.WorkerSubjects(bus.Prefix, worker))
		}
	}
	if bus := cfg.PMBus(); bus != nil {
		check("terminalEvents", bus, task.PMSubjects(bus.Prefix))
	}
	return findings
}
