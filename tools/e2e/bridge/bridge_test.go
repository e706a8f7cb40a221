package bridge

import (
	"context"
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

func TestHostCallRunsForTheCallThatMadeIt(t *testing.T) {
	suite.Holds(t, call(t, shared.Get(t), "probe", "ask"), "Go said "+session+"; the host said "+session)
}

func TestBadParametersAreRefusedBeforeTheHandler(t *testing.T) {
	suite.Holds(t, call(t, shared.Get(t), "probe", ""), "bad parameters for probe", "minLength")
}

func TestPanicFailsTheCallAndTheProcessLives(t *testing.T) {
	g := shared.Get(t)
	before := healthy(t, g)
	suite.Holds(t, call(t, g, "probe", "panic"), "panicked: on request")
	suite.Holds(t, call(t, g, "probe", "greet"), before)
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

func TestMessageOver16MiBIsRefusedAndTheConnectionSurvives(t *testing.T) {
	g := shared.Get(t)
	before := healthy(t, g)
	for _, direction := range []string{"gorge", "flood"} {
		suite.Holds(t, call(t, g, "probe", direction), "over the limit of 16 MiB")
		suite.Holds(t, call(t, g, "probe", "greet"), before)
	}
}

func TestDeadlineCancelsACallAndSparesAProcessThatHeedsIt(t *testing.T) {
	g := shared.Get(t)
	before := healthy(t, g)
	suite.Holds(t, call(t, g, "probe_hasty", "wait"), "gave no answer within 1 s")
	suite.Must(t, g.WaitLog(t.Context(), "the wait was cancelled", 2))
	suite.Holds(t, call(t, g, "probe", "greet"), before)
}

func TestDeathInACallRestartsAtOnce(t *testing.T) {
	g := shared.Get(t)
	suite.Holds(t, call(t, g, "probe", "die"), "Probe did not answer: the process died (status 3)")
	suite.Holds(t, call(t, g, "probe_refusing", "greet"), "hello from ")
	suite.Must(t, g.WaitLog(t.Context(), "ERROR probe: the process died (status 3). It starts again on next use", 1))
}

func TestHangInACallGetsTheProcessReplaced(t *testing.T) {
	g := shared.Get(t)
	before := healthy(t, g)
	suite.Holds(t, call(t, g, "probe_hasty", "hang"), "gave no answer")
	suite.Must(t, g.WaitLog(t.Context(), "ERROR probe: the process hung in tool/probe_hasty", 1))
	if healthy(t, g) == before {
		t.Error("the hung process still answers")
	}
}

func TestMissingBinary(t *testing.T) { withBinary(t, "", "the binary is missing") }

func TestConfigReloadReplacesTheProcess(t *testing.T) {
	g := shared.Get(t)
	configure(t, g, gateway.Config{"greeting": "reloaded"})
	waitForProcesses(t, g, 1)
}

func TestBinaryForAnotherPlatform(t *testing.T) {
	const windowsHeader = "MZ\x90\x00\x03\x00\x00\x00\x04\x00\x00\x00\xff\xff\x00\x00"
	withBinary(t, windowsHeader, "the binary ")
	suite.Must(t, shared.Get(t).WaitLog(t.Context(), "it may be for another platform", 1))
}

func TestBinaryOfTheWrongVersion(t *testing.T) {
	withBinary(t, "#!/bin/sh\nPROBE_VERSION=9.9.9 exec \"$0.real\" \"$@\"\n", "the binary is version 9.9.9 and its loader is 1.0.0")
}

func TestHangAtStart(t *testing.T) {
	configure(t, shared.Get(t), gateway.Config{"greeting": "afresh"}) // Forgets the failures so far.
	withBinary(t, "#!/bin/sh\nexec sleep 60\n", "the process did not start within 5 s")
}

func TestDyingOverAndOverBacksOffAndRecovers(t *testing.T) {
	g := shared.Get(t)
	configure(t, g, gateway.Config{"greeting": "again"})
	deaths := len(g.Log("the process died (status 3)"))
	suite.Must(t, standin.Until(t.Context(), "four deaths", func() bool {
		call(t, g, "probe", "die")
		return len(g.Log("the process died (status 3)")) >= deaths+4
	}))
	suite.Holds(t, strings.Join(g.Log("the process died (status 3)")[deaths:], "\n"), "on next use", "after 250 ms", "after 500 ms", "after 1000 ms")
	healthy(t, g)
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

func TestShutdownLeavesNoProcess(t *testing.T) {
	g := shared.Get(t)
	waitForProcesses(t, g, 1)
	g.Stop()
	waitForProcesses(t, g, 0)
}

func TestKillOfTheGatewayLeavesNoProcess(t *testing.T) {
	g := shared.Get(t)
	suite.Must(t, g.Start(t.Context()))
	hangs := len(g.Log("doing hang"))
	ended := make(chan string)
	go func() { ended <- call(t, g, "probe", "hang") }()
	suite.Must(t, g.WaitLog(t.Context(), "doing hang", hangs+1))
	g.Kill()
	<-ended
	waitForProcesses(t, g, 0)
}
