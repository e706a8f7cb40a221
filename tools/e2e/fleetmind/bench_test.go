package fleetmind

import (
	"bytes"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/tools/e2e/suite"
	loader "github.com/clawcrew/clawcrew/tools/internal/rig"
	"github.com/clawcrew/clawcrew/tools/internal/toolchain"
	"github.com/clawcrew/clawcrew/tools/internal/workspace"
)

var list = loader.Use{Tool: "fleetmind_task_list_active", Input: args{}, Context: args{}}

// withTasks returns the plugin under the real loader, with so many open tasks in its SQLite ledger.
func withTasks(b *testing.B, count int) *loader.Rig {
	r := loader.New(b, "fleetmind", nil, nil)
	var backup bytes.Buffer
	for i := range count {
		made, err := task.New(task.Draft{
			ID: fmt.Sprintf(
				"%08x",
				i,
			),
			Project:          "demo",
			Worker:           "forge",
			DelegatedBy:      "main",
			DefinitionOfDone: "It works.",
		}, "create", time.Now())
		suite.Must(b, err)
		fmt.Fprintf(&backup, "%s\n", text.JSON(args{"v": 1, "task": made}, ""))
	}
	load := exec.CommandContext(
		b.Context(),
		"go",
		"run",
		"github.com/clawcrew/clawcrew/fleetmind/cmd/"+binary,
		"task",
		"import",
	)
	load.Env, load.Stdin = append(load.Environ(), "OPENCLAW_STATE_DIR="+r.StateDir), &backup
	if out, err := load.CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	return r
}

// The target is 50 ms.
func BenchmarkStartToFirstAnswer(b *testing.B) {
	cold := list
	cold.Cold = true
	for _, count := range []int{1000, 10_000} {
		r := withTasks(b, count)
		b.Run(fmt.Sprint("tasks=", count), func(b *testing.B) { r.Measure(b, cold, "task_s3_key") })
	}
}

// The target is 30 MB.
func BenchmarkIdleMemory(b *testing.B) {
	for _, count := range []int{1000, 10_000} {
		r := withTasks(b, count)
		b.Run(fmt.Sprint("tasks=", count), func(b *testing.B) {
			r.Run(b, list, 100)
			r.MeasureMemory(b)
		})
	}
}

// BenchmarkCountingTokens is the gateway's part in counting a model call. The target is 0.3 ms.
func BenchmarkCountingTokens(b *testing.B) {
	node, err := toolchain.Node(b.Context())
	suite.Must(b, err)
	for _, runs := range []string{"1", "10"} {
		b.Run("runs="+runs, func(b *testing.B) {
			for b.Loop() {
				out, err := workspace.Output(exec.Command(filepath.Join(node, "node"), "testdata/count.js", runs))
				suite.Must(b, err)
				took, err := strconv.ParseFloat(strings.TrimSpace(out), 64)
				suite.Must(b, err)
				b.ReportMetric(took, "ms/call")
			}
		})
	}
}

// BenchmarkMoveToEndOfRun abandons running tasks from another process, on the real gateway, and
// reports the longest time until the host hangs up on the model. The target is 2 s.
func BenchmarkMoveToEndOfRun(b *testing.B) {
	r := team(b, nil)
	for _, runs := range []int{1, 10} {
		b.Run(fmt.Sprint("runs=", runs), func(b *testing.B) {
			var longest time.Duration
			for b.Loop() {
				for range 10 / runs {
					ended := map[string]func() int{}
					for range runs {
						id, _ := newID()
						ended[id] = r.hang(delegated(id))
						r.create(id, "forge", "--max-tokens", "1000")
						r.woken(delegated(id))
					}
					for id := range ended {
						r.cli("task", "abandon", "--task-id", id)
						began := time.Now()
						r.until("the run to end", func() bool { return ended[id]() > 0 })
						longest = max(longest, time.Since(began))
					}
				}
			}
			b.ReportMetric(longest.Seconds(), "s/stop")
		})
	}
}
