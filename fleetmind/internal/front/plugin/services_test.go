package plugin

import (
	"fmt"
	"log/slog"
	"testing"

	"github.com/clawcrew/clawcrew/tools/bridge"
)

func TestServicesLookEachSecondOnlyOnSQLiteWithoutNATS(t *testing.T) {
	const nats = `"natsServers": ["127.0.0.1:1"]`
	for want, c := range map[string]struct{ table, worker, pm string }{
		"1s 1s":  {},
		"30s 1s": {worker: "," + nats},
		"1s 5s":  {pm: nats},
		"30s 5s": {table: `"tableName": "tasks",`},
	} {
		format := `{%s "workerAgentIds": {"a": "w"}, "delegationEvents": {"agentId": "a" %s}, "terminalEvents": {%s}}`
		config := fmt.Appendf(nil, format, c.table, c.worker, c.pm)
		host := &bridge.Host{
			Setup: &bridge.Setup{Config: config, StateDir: t.TempDir()},
			Log:   slog.New(slog.DiscardHandler),
		}
		a, err := start(t.Context(), host)
		if err != nil {
			t.Fatal(err)
		}
		got := fmt.Sprint(a.engine.SweepEvery, a.notifier.SweepEvery)
		if got != want || a.engine.Concurrency != 4 || a.engine.Run.Idle != 0 || a.engine.RunTimeout != 0 ||
			a.engine.PostReplies {
			t.Errorf("%s: sweeps are %s, and the worker is %+v", config, got, a.engine)
		}
	}
}
