package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/tools/bridge/doctor"
)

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
