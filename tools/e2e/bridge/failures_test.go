package bridge

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/tools/e2e/suite"
	"github.com/clawcrew/clawcrew/tools/internal/rig"
	"github.com/clawcrew/clawcrew/tools/internal/standin"
)

// loader is the probe under a Node of its own. What it does about its process needs no host.
type loader struct {
	*rig.Rig
	t *testing.T
}

func (l loader) call(tool, what string) string {
	result, _ := l.Run(l.t, rig.Use{Tool: tool, Input: do(what), Context: struct{}{}}, 1)
	return result
}

func (l loader) until(what string, holds func() bool) {
	l.t.Helper()
	suite.Must(l.t, standin.Until(l.t.Context(), what, holds))
}

func (l loader) waitLog(words string) {
	l.t.Helper()
	l.until("the log to say "+words, func() bool { return len(l.Log(l.t, words)) > 0 })
}

// healthy waits until the plugin answers, and returns the answer, which names the process.
func (l loader) healthy() (answer string) {
	l.until("the plugin to answer", func() bool {
		answer = l.call("probe", "greet")
		return strings.Contains(answer, "hello from ")
	})
	return answer
}

// withBinary puts content in the binary's place. It checks the log line, the
// hooks' fallback, the tool's answer, and the recovery once the binary is back.
func (l loader) withBinary(content, logged string) {
	binary := binaryIn(l.PackageDir)
	suite.Must(l.t, os.Rename(binary, binary+".real"))
	// By another program, since a file that this one has just written may be busy in its forks.
	write := exec.Command("sh", "-c", `cat > "$0" && chmod +x "$0"`, binary)
	write.Stdin = strings.NewReader(content)
	suite.Must(l.t, write.Run())
	verdict, _ := l.Run(l.t, rig.Use{Hook: "before_tool_call", Input: struct{}{}, Context: struct{}{}}, 1)
	suite.Holds(l.t, verdict, "the fallback refuses")
	l.waitLog("ERROR probe: " + logged)
	suite.Holds(l.t, l.call("probe", "greet"), "Probe did not answer: "+logged)
	suite.Must(l.t, os.Rename(binary+".real", binary))
	l.healthy()
}

var failures = map[string]func(*testing.T, loader){
	"BadParametersAreRefusedBeforeTheHandler": func(t *testing.T, l loader) {
		l.healthy()
		suite.Holds(t, l.call("probe", ""), "bad parameters for probe", "minLength")
	},
	"PanicFailsTheCallAndTheProcessLives": func(t *testing.T, l loader) {
		before := l.healthy()
		suite.Holds(t, l.call("probe", "panic"), "panicked: on request")
		suite.Holds(t, l.call("probe", "greet"), before)
	},
	"MessageOver16MiBIsRefusedAndTheConnectionSurvives": func(t *testing.T, l loader) {
		before := l.healthy()
		for _, direction := range []string{"gorge", "flood"} {
			suite.Holds(t, l.call("probe", direction), "over the limit of 16 MiB")
			suite.Holds(t, l.call("probe", "greet"), before)
		}
	},
	"DeadlineCancelsACallAndSparesAProcessThatHeedsIt": func(t *testing.T, l loader) {
		before := l.healthy()
		suite.Holds(t, l.call("probe_hasty", "wait"), "gave no answer within 1 s")
		l.waitLog("the wait was cancelled")
		suite.Holds(t, l.call("probe", "greet"), before)
	},
	"DeathInACallRestartsAtOnce": func(t *testing.T, l loader) {
		l.healthy()
		suite.Holds(t, l.call("probe", "die"), "Probe did not answer: the process died (status 3)")
		suite.Holds(t, l.call("probe", "greet"), "hello from ")
		l.waitLog("ERROR probe: the process died (status 3). It starts again on next use")
	},
	"HangInACallGetsTheProcessReplaced": func(t *testing.T, l loader) {
		before := l.healthy()
		suite.Holds(t, l.call("probe_hasty", "hang"), "gave no answer")
		l.waitLog("ERROR probe: the process hung in tool/probe_hasty")
		if l.healthy() == before {
			t.Error("the hung process still answers")
		}
	},
	"DyingOverAndOverBacksOffAndRecovers": func(t *testing.T, l loader) {
		const death = "the process died (status 3)"
		l.until("four deaths", func() bool {
			l.call("probe", "die")
			return len(l.Log(t, death)) >= 4
		})
		suite.Holds(
			t,
			strings.Join(l.Log(t, death), "\n"),
			"on next use",
			"after 250 ms",
			"after 500 ms",
			"after 1000 ms",
		)
		l.healthy()
	},
	"BinaryForAnotherPlatform": func(_ *testing.T, l loader) {
		const windowsHeader = "MZ\x90\x00\x03\x00\x00\x00\x04\x00\x00\x00\xff\xff\x00\x00"
		l.withBinary(windowsHeader, "the binary ")
		l.waitLog("it may be for another platform")
	},
	"BinaryOfTheWrongVersion": func(_ *testing.T, l loader) {
		l.withBinary(
			"#!/bin/sh\nPROBE_VERSION=9.9.9 exec \"$0.real\" \"$@\"\n",
			"the binary is version 9.9.9 and its loader is 1.0.0",
		)
	},
	"KillOfTheParentLeavesNoProcess": func(t *testing.T, l loader) {
		l.healthy()
		l.Run(t, rig.Use{Tool: "probe", Input: do("hang"), Context: struct{}{}, Detached: true}, 1)
		l.waitLog("doing hang")
		count := func() int {
			pids, err := l.Processes()
			suite.Must(t, err)
			return len(pids)
		}
		if count() != 1 {
			t.Fatal("the process is not found, so this test shows nothing")
		}
		suite.Must(t, l.Kill())
		l.until("the process to end", func() bool { return count() == 0 })
	},
	"HangAtStart": func(_ *testing.T, l loader) {
		l.withBinary("#!/bin/sh\nexec sleep 60\n", "the process did not start within 5 s")
	},
}

func TestFailuresOfTheProcess(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	suite.Must(t, packProbe(t.Context(), dir))
	for name, test := range failures {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, loader{rig.Copy(t, dir), t})
		})
	}
}
