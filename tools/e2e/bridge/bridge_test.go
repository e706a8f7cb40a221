package bridge

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/tools/e2e/suite"
	"github.com/clawcrew/clawcrew/tools/internal/gateway"
	"github.com/clawcrew/clawcrew/tools/internal/standin"
)

func TestSeveralRegistrationsShareOneProcessStartedOnFirstUse(t *testing.T) {
	g := shared.Get(t)
	waitForProcesses(t, g, 0)
	direct := call(t, g, "probe", "greet")
	turn, err := g.Play(t.Context(), session, "one process", standin.Use("probe", do("greet")))
	suite.Must(t, err)
	if loads := len(g.Log("loading probe from")); loads < 2 {
		t.Fatalf("the host loaded the plugin %d times, so this test shows nothing", loads)
	}
	suite.Holds(t, direct, "hello from ")
	suite.Holds(t, strings.Join(turn.Results(), ""), direct)
	waitForProcesses(t, g, 1)
}

func TestHostHeedsEachFieldThatNamesTheOldestHost(t *testing.T) { checkVersionFields(t, shared.Get(t)) }

func TestHostCallRunsForTheCallThatMadeIt(t *testing.T) {
	suite.Holds(t, call(t, shared.Get(t), "probe", "ask"), "Go said "+session+"; the host said "+session)
}

func TestHooksOwnErrorIsThrownAndIsNoFallback(t *testing.T) {
	g := shared.Get(t)
	suite.Holds(t, call(t, g, "probe_yielding", "throw"), "blocked")
	if g.Log("doing throw") != nil {
		t.Error("the tool ran")
	}
}

func TestSlowCallDoesNotHoldUpAFastOne(t *testing.T) {
	g := shared.Get(t)
	slow := make(chan string)
	go func() { slow <- call(t, g, "probe", "wait") }()
	// The slow call ends only because this one gets through.
	suite.Must(t, g.WaitLog(t.Context(), "doing wait", 1))
	suite.Holds(t, call(t, g, "probe", "release"), "hello")
	suite.Holds(t, <-slow, "hello")
}

func TestAbortReachesTheHandlersContext(t *testing.T) {
	g := shared.Get(t)
	waits := len(g.Log("doing wait"))
	ctx, abort := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		_, err := g.Play(ctx, "agent:main:direct:abort", "abort me", standin.Use("probe", do("wait")))
		ended <- err
	}()
	suite.Must(t, g.WaitLog(t.Context(), "doing wait", waits+1))
	abort()
	<-ended
	suite.Must(t, g.WaitLog(t.Context(), "the wait was cancelled", 1))
	if lines := g.Log("gave no answer"); lines != nil {
		t.Errorf("it was the deadline that cancelled: %q", lines)
	}
}

// The loader's other ways of losing its process are in failures_test.go. This one shows what the host makes of each fallback.
func TestMissingBinary(t *testing.T) {
	g := shared.Get(t)
	const logged = "the binary is missing"
	healthy(t, g)
	binary := binaryIn(g.PackageDir("probe"))
	suite.Must(t, os.Rename(binary, binary+".real"))
	suite.Must(t, g.KillPlugin(t.Context(), "probe"))
	suite.Must(t, standin.Until(t.Context(), "the log to say "+logged, func() bool {
		suite.Holds(t, call(t, g, "probe_refusing", "greet"), "the fallback refuses")
		return g.Log("ERROR probe: "+logged) != nil
	}))
	// This hook steps aside, so the call gets as far as the tool.
	suite.Holds(t, call(t, g, "probe_yielding", "greet"), "Probe did not answer: "+logged)
	suite.Must(t, os.Rename(binary+".real", binary))
	healthy(t, g)
}

func TestConfigReloadReplacesTheProcess(t *testing.T) {
	g := shared.Get(t)
	configure(t, g, gateway.Config{"greeting": "reloaded"})
	waitForProcesses(t, g, 1)
}

func TestServiceRunsAgainInTheNextProcess(t *testing.T) {
	g := shared.Get(t)
	running := "the service is running: Go said service; the host said " + g.StateDir
	configure(t, g, gateway.Config{"greeting": "serving", "service": true})
	suite.Must(t, g.WaitLog(t.Context(), running, 1))
	suite.Must(t, g.KillPlugin(t.Context(), "probe"))
	suite.Must(t, g.WaitLog(t.Context(), running, 2))
	waitForProcesses(t, g, 1)
}

func TestHostCommandGetsTheConfigAndExitsWithItsStatus(t *testing.T) {
	g := shared.Get(t)
	out, err := g.OpenClaw(t.Context(), "probe", "greet", "--fail")
	if want := "serving from " + g.StateDir + "\n"; out != want || err == nil {
		t.Errorf("printed %q with %v; want %q and a failure", out, err, want)
	}
	waitForProcesses(t, g, 1)
}

func TestHostCommandThatIsKilledExitsAsInAShell(t *testing.T) {
	command := shared.Get(t).Command(t.Context(), "probe", "die")
	out, err := command.CombinedOutput()
	if command.ProcessState.ExitCode() != 128+9 {
		t.Errorf("%v: %s", err, out)
	}
}

// This comes late, as it leaves the tool policy changed.
func TestOurReadingOfTheToolPolicyIsTheHosts(t *testing.T) { checkToolPolicies(t, shared.Get(t)) }

func TestShutdownLeavesNoProcess(t *testing.T) {
	g := shared.Get(t)
	waitForProcesses(t, g, 1)
	g.Stop()
	waitForProcesses(t, g, 0)
}
