package plugin

import (
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/clawcrew/clawcrew/tools/bridge"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"spawn-agent": func() { bridge.Main(New()) }})
}

func TestCommands(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", Setup: func(env *testscript.Env) error {
		env.Setenv("OPENCLAW_STATE_DIR", env.WorkDir+"/state")
		env.Setenv("GORACE", "atexit_sleep_ms=0")
		return os.CopyFS(env.WorkDir+"/package/subagents", os.DirFS("../../subagents"))
	}})
}
