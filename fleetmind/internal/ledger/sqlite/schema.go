package sqlite

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
)

// A record is kept whole, as JSON, in doc. The other columns repeat what is
// searched for or compared.
const firstSchema = `
CREATE TABLE tasks (
	id TEXT PRIMARY KEY, revision INTEGER NOT NULL, status TEXT NOT NULL, project TEXT NOT NULL,
	worker TEXT NOT NULL, delegated_at TEXT NOT NULL, due INTEGER, doc TEXT NOT NULL
) STRICT;
CREATE INDEX tasks_by_status ON tasks (status, delegated_at);
CREATE INDEX tasks_by_project ON tasks (project, status, delegated_at);
CREATE INDEX tasks_by_worker ON tasks (worker, status, delegated_at);
CREATE INDEX tasks_due ON tasks (worker, due) WHERE due IS NOT NULL;
CREATE TABLE receipts (
	key TEXT PRIMARY KEY, tray TEXT NOT NULL, attempts INTEGER NOT NULL, lease TEXT NOT NULL,
	at TEXT NOT NULL, due INTEGER, doc TEXT NOT NULL
) STRICT;
CREATE INDEX receipts_by_tray ON receipts (tray, due, at DESC);
`

// migrations lead from each version of the schema to the next, starting with an empty file.
var migrations = []string{
	firstSchema,
	`DROP INDEX tasks_due;
	CREATE INDEX tasks_due ON tasks (status, worker, due) WHERE due IS NOT NULL;`,
	// What the catalog needs. A task with no stage has yet to be entered in it; see catchUp.
	`ALTER TABLE tasks ADD stage TEXT NOT NULL DEFAULT '';
	ALTER TABLE tasks ADD changed INTEGER NOT NULL DEFAULT 0;
	ALTER TABLE tasks ADD needs_from INTEGER;
	CREATE INDEX tasks_by_stage ON tasks (stage, changed, needs_from, project);
	ALTER TABLE tasks ADD reworded INTEGER NOT NULL DEFAULT 0;
	CREATE INDEX tasks_reworded ON tasks (reworded) WHERE reworded = 1;
	CREATE VIRTUAL TABLE words USING fts5 (text, content = '', contentless_delete = 1, detail = none, tokenize = ascii);
	ALTER TABLE receipts ADD project TEXT;
	UPDATE receipts SET project = doc ->> 'project' WHERE tray NOT LIKE '%#DELIVERED' AND json_valid(doc);
	DROP INDEX receipts_by_tray;
	CREATE INDEX receipts_by_tray ON receipts (tray, due, at DESC, project);`,
	`CREATE TABLE plans (id TEXT PRIMARY KEY, revision INTEGER NOT NULL, created_at TEXT NOT NULL, doc TEXT NOT NULL) STRICT;
	CREATE INDEX plans_by_age ON plans (created_at);
	DROP INDEX tasks_by_stage;
	ALTER TABLE tasks ADD need TEXT;
	UPDATE tasks SET stage = '';
	CREATE INDEX tasks_by_stage ON tasks (stage, changed, project, worker);
	CREATE INDEX tasks_by_need ON tasks (need, changed, needs_from, project, worker) WHERE need IS NOT NULL;`,
	// Words are folded further, as in ł and ß. That changes none in a record that is all ASCII.
	`UPDATE tasks SET reworded = 1 WHERE length(doc) < octet_length(doc);`,
}

var schemaVersion = len(migrations)

// migrate brings the schema up to date, from version oldest or later.
func migrate(ctx context.Context, db *sql.DB, oldest int) error {
	const pragma = "PRAGMA user_version"
	var version int
	if err := db.QueryRowContext(ctx, pragma).Scan(&version); err != nil {
		return err
	}
	if version == schemaVersion {
		return nil
	}
	return transact(ctx, db, func(tx *sql.Tx) error {
		// Another process may have migrated it before this one got the lock.
		if err := tx.QueryRowContext(ctx, pragma).Scan(&version); err != nil {
			return err
		}
		switch {
		case version == schemaVersion:
			return nil
		case version < oldest:
			return damage("it has no schema version")
		case version > schemaVersion:
			const format = "its schema is version %d, and this release knows version %d; upgrade the plugin"
			return fmt.Errorf(format, version, schemaVersion)
		}
		script := strings.Join(migrations[version:], "\n") + fmt.Sprint(pragma, " = ", schemaVersion)
		_, err := tx.ExecContext(ctx, script)
		return err
	})
}
