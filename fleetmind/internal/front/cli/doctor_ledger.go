package cli

import (
	"context"
	"errors"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/sqlite"
	"github.com/clawcrew/clawcrew/tools/bridge/doctor"
)

func checkLedger(ctx context.Context, l *ledger.Ledger, name string, cfg *config.Config) findingList {
	var found findingList
	var usable bool
	var indexFix string
	if store, isSQLite := l.Store.(*sqlite.Store); isSQLite {
		found, usable = checkLedgerFile(ctx, store, name)
		indexFix = "check the file"
	} else {
		found, usable = checkTable(ctx, l, name)
		indexFix = "the table needs StatusIndex and ProjectStatusIndex, and the role needs dynamodb:Query on both"
	}
	if !usable {
		return found
	}
	survey, err := l.Survey(ctx) // It lists by status.
	if err != nil {
		return append(found, fault("indexes", err, indexFix))
	}
	byProject := ledger.Query{Statuses: []task.Status{task.Delegated}, Project: "doctor", Limit: 1}
	if _, err := l.List(ctx, byProject); err != nil {
		return append(found, fault("indexes", err, indexFix))
	}
	found.pass("indexes", "tasks can be listed by status and by project")
	found.add(checkRecords(&survey)...)
	found.add(checkReceipts(&survey, cfg), checkStale(survey.Stale))
	return found
}

// checkLedgerFile checks a SQLite ledger, and reports whether its records can be looked at.
func checkLedgerFile(ctx context.Context, store *sqlite.Store, name string) (found findingList, usable bool) {
	const fix = "check the file, and that its folder can be written"
	if _, exists := store.File(); !exists {
		return findingList{checkMissing(store, name)}, false
	}
	if err := store.Verify(ctx); err != nil {
		return findingList{fault("ledger", err, fix)}, false
	}
	if err := store.CheckWrite(ctx); err != nil {
		return findingList{fault("ledger", err, fix)}, false
	}
	found.pass("ledger", name+" is sound, and can be written")
	found.add(checkSnapshots(store))
	if stray := store.Stray(); stray != "" {
		const move = "move it into DIR/fleetmind-delegation, " +
			"run `task export` with OPENCLAW_STATE_DIR=DIR, and import that here"
		found.warn("ledger", "an older release has left "+stray+", which is not read", move)
	}
	return found, true
}

// checkTable checks a DynamoDB ledger, and reports whether its records can be looked at.
func checkTable(ctx context.Context, l *ledger.Ledger, name string) (found findingList, usable bool) {
	const fix = "check tableName, the region, the AWS credentials, and that they grant dynamodb:GetItem"
	if _, err := l.Get(ctx, "00000000"); err != nil && !errors.Is(err, task.NoSuchTask) {
		return findingList{fault("ledger", err, fix)}, false
	}
	return findingList{doctor.Pass("ledger", name+" answers")}, true
}

// fault prefers the way out that an error brings with it.
func fault(check string, err error, fix string) doctor.Finding {
	if f, ok := errors.AsType[*sqlite.Fault](err); ok {
		return doctor.Fail(check, f.Problem, f.Fix)
	}
	return doctor.Fail(check, err.Error(), fix)
}

func checkMissing(store *sqlite.Store, name string) doctor.Finding {
	if snapshots := store.Snapshots(); len(snapshots) > 0 {
		return doctor.Fail("ledger", name+" is gone, and has a snapshot of "+snapshots[0].Day,
			"run `openclaw fleetmind ledger restore`, or remove the snapshots folder to start afresh")
	}
	if err := store.CheckRoom(); err != nil {
		return fault("ledger", err, "check that its folder can be written")
	}
	return doctor.Pass("ledger", name+" will be made with the first task")
}

func checkSnapshots(store *sqlite.Store) doctor.Finding {
	const fix = "run `openclaw fleetmind ledger snapshot`; a running gateway takes one each day"
	snapshots := store.Snapshots()
	switch {
	case len(snapshots) == 0:
		return doctor.Warn("snapshots", "there is none yet", fix)
	case time.Since(snapshots[0].Taken) > 48*time.Hour:
		return doctor.Warn("snapshots", "the newest is of "+snapshots[0].Day, fix)
	default:
		return doctor.Pass("snapshots", "the newest is of "+snapshots[0].Day)
	}
}

func checkRecords(s *ledger.Survey) (found findingList) {
	for _, problem := range s.Malformed.First {
		found.fail("records", problem, "mend or remove it in the ledger; until then it is skipped")
	}
	if more := s.Malformed.Count - len(s.Malformed.First); more > 0 {
		problem := "and " + text.Count(more, "more malformed record")
		found.fail("records", problem, "`openclaw fleetmind task export` names them all")
	}
	if s.Expiring.Count > 0 {
		const fix = "start a gateway with this plugin, which puts their expiry off each day, as any move does"
		found.fail("expiry", "open tasks that DynamoDB may delete within 30 days: "+s.Expiring.String(), fix)
	}
	return found
}

func checkReceipts(s *ledger.Survey, cfg *config.Config) doctor.Finding {
	if s.Stuck.Count == 0 {
		return doctor.Pass("receipts", "none is stuck")
	}
	problem := "stuck receipts: " + s.Stuck.String()
	if cfg.PM == nil && !s.Tried { // Going without receipts is a choice.
		const fix = "set terminalEvents on one gateway, if you want receipts"
		return doctor.Warn("receipts", problem+"; nothing has tried to send them", fix)
	}
	const fix = "see why with `openclaw fleetmind outbox list`, mend that, then run `openclaw fleetmind outbox retry`"
	return doctor.Fail("receipts", problem, fix)
}

func checkStale(stale ledger.Sample) doctor.Finding {
	if stale.Count == 0 {
		return doctor.Pass("tasks", "none is stale")
	}
	return doctor.Fail("tasks", "stale tasks, untouched for 7 days: "+stale.String(),
		"move each on, or use `openclaw fleetmind task reassign` or `task abandon`")
}
