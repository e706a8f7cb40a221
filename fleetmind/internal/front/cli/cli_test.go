package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/front/plugin"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/sqlite"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/moto"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/natsd"
	"github.com/clawcrew/clawcrew/tools/bridge"
	"github.com/clawcrew/clawcrew/tools/verify/sandbox"
)

type withMoto struct{ *testing.M }

func (m withMoto) Run() int { return ledgertest.Run(m.M) }

func TestMain(m *testing.M) {
	sandbox.RunIfLauncher()
	testscript.Main(withMoto{m}, map[string]func(){"fleetmind": func() { bridge.Main(plugin.New()) }})
}

// TestScripts gives each script a state folder, an unmade table in $TABLE, and a NATS server in $NATS.
func TestScripts(t *testing.T) {
	server, err := natsd.Start()
	ledgertest.Must(t, err)
	t.Cleanup(server.Stop)
	tap, err := server.Tap()
	ledgertest.Must(t, err)
	t.Cleanup(tap.Close)
	table := func(ts *testscript.TestScript) *ledgertest.Table { return ts.Value("table").(*ledgertest.Table) }

	data, err := filepath.Abs("testdata")
	ledgertest.Must(t, err)

	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			table := ledgertest.NewTable(t)
			env.Values["table"] = table
			env.Vars = append(env.Vars, table.Env...)
			env.Vars = append(env.Vars, "TABLE="+table.Name, "NATS="+server.URL, "USER=ops", "GORACE=atexit_sleep_ms=0",
				"OPENCLAW_STATE_DIR="+env.WorkDir, "THREAD="+ledgertest.Permalink, "DATA="+data)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"private": private, "garble": garble, "configured": configured, "covers": covers,
			// heard prints what has been published.
			"heard": func(ts *testscript.TestScript, _ bool, _ []string) {
				for _, message := range tap.Messages() {
					fmt.Fprintln(ts.Stdout(), message.Subject, message.Data)
				}
			},
			// deny refuses, as IAM would, the requests that hold some words.
			"deny": func(ts *testscript.TestScript, _ bool, words []string) {
				table(ts).Inject(func(r moto.Request) moto.Fault {
					if strings.Contains(string(r.Body), words[0]) {
						return moto.Deny
					}
					return moto.None
				})
			},
			// hosted runs later commands as the host would, with the set-up in a file.
			"hosted": func(ts *testscript.TestScript, _ bool, file []string) {
				ts.Setenv("CLAWCREW_SETUP", os.Expand(ts.ReadFile(file[0]), ts.Getenv))
			},
			// fromforge adds task 0000000a, whose texts are a stranger's.
			"fromforge": func(ts *testscript.TestScript, _ bool, _ []string) {
				f := ledgertest.On(t, sqlite.New(sqlite.Path(ts.MkAbs("."))))
				defer f.Close()
				f.Add(func(d *task.Draft) {
					d.ID, d.Source = "0000000a", &task.Source{Kind: task.FromIssue}
					d.Title, d.Description, d.DefinitionOfDone = "STRANGER", "STRANGER", "STRANGER"
				})
			},
			// neglect leaves task 0000000a stale, and its receipt set aside for want of a route.
			"neglect": func(ts *testscript.TestScript, _ bool, _ []string) {
				f := ledgertest.On(t, sqlite.New(sqlite.Path(ts.MkAbs("."))))
				defer f.Close()
				f.Now = func() time.Time { return time.Now().Add(-8 * 24 * time.Hour) }
				f.Do(f.Add(func(d *task.Draft) { d.ID, d.Permalink = "0000000a", "" }), task.Block)
				setAside := func(r outbox.Receipt) outbox.Receipt { return r.DeadLettered("no route", time.Now()) }
				_, err := f.UpdateReceipt(t.Context(), f.Receipts()[0], setAside)
				ts.Check(err)
			},
		},
	})
}
