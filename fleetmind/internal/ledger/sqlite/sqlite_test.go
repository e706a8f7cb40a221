package sqlite_test

import (
	"bufio"
	"context"
	"database/sql"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/sqlite"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

var must = ledgertest.Must

const childVariable = "SQLITE_TEST_LEDGER"

func TestMain(m *testing.M) {
	if path := os.Getenv(childVariable); path != "" {
		child(path)
		return
	}
	ledgertest.Main(m)
}

// child creates and blocks one task for each byte of its input, and prints each id once that is confirmed.
func child(path string) {
	l := ledger.New(sqlite.New(path), slog.Default())
	fmt.Println("ready")
	for in := bufio.NewReader(os.Stdin); ; {
		if _, err := in.ReadByte(); err != nil {
			return
		}
		t, _, err := l.Delegate(context.Background(), ledgertest.Operator, ledgertest.Draft())
		if err == nil {
			_, err = l.Do(context.Background(), ledgertest.Operator, t.ID, ledgertest.Move(task.Block))
		}
		if err != nil {
			panic(err)
		}
		fmt.Println(t.ID)
	}
}

type process struct {
	*exec.Cmd
	in  io.WriteCloser
	out *bufio.Scanner
}

func start(t *testing.T, path string) process {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env, cmd.Stderr = append(os.Environ(), childVariable+"="+path, "GORACE=atexit_sleep_ms=0"), os.Stderr
	in, err := cmd.StdinPipe()
	must(t, err)
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	p := process{cmd, in, bufio.NewScanner(out)}
	p.out.Scan()
	return p
}

func TestSixteenProcessesOpenANewLedgerAtOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new ?#% folder", "ledger.sqlite")
	var all []process
	for range 16 {
		all = append(all, start(t, path))
	}
	for _, p := range all {
		fmt.Fprint(p.in, "..")
		must(t, p.in.Close())
	}
	for _, p := range all {
		must(t, p.Wait())
	}
	if receipts := ledgertest.On(t, sqlite.New(path)).Receipts(); len(receipts) != 32 {
		t.Errorf("got %d receipts", len(receipts))
	}
}

func TestKillLosesNothingConfirmedAndHalvesNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ledger.sqlite")
	var confirmed []string
	for round := range 10 {
		p := start(t, path)
		fmt.Fprint(p.in, strings.Repeat(".", 10_000))
		for n := 0; n < round && p.out.Scan(); n++ { // In the first round, it dies while making the file.
			confirmed = append(confirmed, p.out.Text())
		}
		must(t, p.Process.Kill())
		for p.out.Scan() {
			confirmed = append(confirmed, p.out.Text())
		}
		if p.Wait() == nil {
			t.Fatal("the process had finished")
		}
	}
	f := ledgertest.On(t, sqlite.New(path))
	for _, id := range confirmed {
		if status := f.Task(id).Status; status != task.Blocked {
			t.Errorf("task %s is %s", id, status)
		}
	}
	blocked, err := f.List(t.Context(), ledger.Query{Statuses: []task.Status{task.Blocked}})
	must(t, err)
	if len(confirmed) < 45 || len(blocked) != len(f.Receipts()) {
		t.Errorf("%d confirmed, %d blocked, %d receipts", len(confirmed), len(blocked), len(f.Receipts()))
	}
}

func raw(t testing.TB, path string) *sql.DB {
	db, err := sql.Open("sqlite", path)
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	return db
}

func TestFileThatIsNotOursIsRefusedAndLeftAlone(t *testing.T) {
	newer, junk := filepath.Join(t.TempDir(), "newer.db"), filepath.Join(t.TempDir(), "junk.db")
	_, err := raw(t, newer).Exec("PRAGMA user_version = 99")
	must(t, err)
	must(t, os.WriteFile(junk, []byte(strings.Repeat("notes ", 100)), 0o600))
	for path, why := range map[string]string{newer: "upgrade the plugin", junk: "not a database"} {
		store := sqlite.New(path)
		_, err := store.Task(t.Context(), "0000000a")
		if err == nil || !strings.Contains(err.Error(), why) || !strings.Contains(err.Error(), path) {
			t.Errorf("got %v, want %s", err, why)
		}
	}
	if text, _ := os.ReadFile(junk); string(text) != strings.Repeat("notes ", 100) {
		t.Errorf("the file is now %q", text)
	}
}

func TestStoreOpensOnceItCanWithWALAndAVersion(t *testing.T) {
	obstacle := filepath.Join(t.TempDir(), "state")
	must(t, os.WriteFile(obstacle, nil, 0o600))
	path := filepath.Join(obstacle, "ledger.sqlite")
	f := ledgertest.On(t, sqlite.New(path))
	if _, _, err := f.Create(t.Context(), ledgertest.Draft()); err == nil {
		t.Fatal("created a task in a folder that is a file")
	}
	must(t, os.Remove(obstacle))
	f.Add()
	var got string
	must(
		t,
		raw(
			t,
			path,
		).QueryRow("SELECT journal_mode || user_version FROM pragma_journal_mode, pragma_user_version").
			Scan(&got),
	)
	if got != "wal5" {
		t.Errorf("got %q", got)
	}
}
