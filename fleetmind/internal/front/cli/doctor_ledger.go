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

func checkLedger(ctx context.Context, l *ledger.Ledger, name string, cfg *config.Config) (findings []doctor.Finding) {
	reach := "check tableName, the region, the AWS credentials, and that they grant dynamodb:GetItem"
	index := "the table needs StatusIndex and ProjectStatusIndex, and the role needs dynamodb:Query on both"
	if store, ok := l.Store.(*sqlite.Store); ok {
		reach, index = "check the file, and that its folder can be written", "check the file"
		if _, found := store.File(); !found {
			return []doctor.Finding{checkMissing(store, name)}
		}
		if err := store.Verify(ctx); err != nil {
			return []doctor.Finding{fault("ledger", err, reach)}
		}
		if err := store.CheckWrite(ctx); err != nil {
			return []doctor.Finding{fault("ledger", err, reach)}
		}
		findings = append(findings, doctor.Pass("ledger", name+" is sound, and can be written"), checkSnapshots(store))
		if stray := store.Stray(); stray != "" {
			findings = append(findings, doctor.Warn(
				"ledger",
				"an older release has left "+stray+", which is not read",
				"move it into DIR/fleetmind-delegation, run `task export` with OPENCLAW_STATE_DIR=DIR, and import that here",
			))
		}
	} else if _, err := l.Get(ctx, "00000000"); err != nil && !errors.Is(err, task.NoSuchTask) {
		return []doctor.Finding{fault("ledger", err, reach)}
	} else {
		findings = append(findings, doctor.Pass("ledger", name+" answers"))
	}
	survey, err := l.Survey(ctx)
	if err == nil {
		_, err = l.List(ctx, ledger.Query{Statuses: []task.Status{task.Delegated}, Project: "doctor", Limit: 1})
	}
	if err != nil {
		return append(findings, fault("indexes", err, index))
	}
	findings = append(findings, doctor.Pass("indexes", "tasks can be listed by status and by project"))
	return append(append(findings, checkRecords(&survey)...), checkReceipts(&survey, cfg), checkStale(survey.Stale))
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
	switch snapshots := store.Snapshots(); {
	case len(snapshots) == 0:
		return doctor.Warn("snapshots", "there is none yet", fix)
	case time.Since(snapshots[0].Taken) > 48*time.Hour:
		return doctor.Warn("snapshots", "the newest is of "+snapshots[0].Day, fix)
	default:
		return doctor.Pass("snapshots", "the newest is of "+snapshots[0].Day)
	}
}

func checkRecords(s *ledger.Survey) (findings []doctor.Finding) {
	const mend = "mend or remove it in the ledger; until then it is skipped"
	for _, problem := range s.Malformed.First {
		findings = append(findings, doctor.Fail("records", problem, mend))
	}
	if more := s.Malformed.Count - len(s.Malformed.First); more > 0 {
		findings = append(
			findings,
			doctor.Fail(
				"records",
				"and "+text.Count(more, "more malformed record"),
				"`openclaw fleetmind task export` names them all",
			),
		)
	}
	if s.Expiring.Count > 0 {
		findings = append(
			findings,
			doctor.Fail("expiry", "open tasks that DynamoDB may delete within 30 days: "+s.Expiring.String(),
				"start a gateway with this plugin, which puts their expiry off each day, as any move does"),
		)
	}
	return findings
}

func checkReceipts(s *ledger.Survey, cfg *config.Config) doctor.Finding {
	if s.Stuck.Count == 0 {
		return doctor.Pass("receipts", "none is stuck")
	}
	message := "stuck receipts: " + s.Stuck.String()
	if cfg.PM == nil && !s.Tried {
		// Going without receipts is a choice.
		return doctor.Warn(
			"receipts",
			message+"; nothing has tried to send them",
			"set terminalEvents on one gateway, if you want receipts",
		)
	}
	return doctor.Fail(
		"receipts",
		message,
		"see why with `openclaw fleetmind outbox list`, mend that, then run `openclaw fleetmind outbox retry`",
	)
}

func checkStale(stale ledger.Sample) doctor.Finding {
	if stale.Count == 0 {
		return doctor.Pass("tasks", "none is stale")
	}
	return doctor.Fail("tasks", "stale tasks, untouched for 7 days: "+stale.String(),
		"move each on, or use `openclaw fleetmind task reassign` or `task abandon`")
}
