package fleetmind

import (
	"bytes"
	"fmt"
	"os/exec"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/tools/e2e/suite"
	loader "github.com/clawcrew/clawcrew/tools/internal/rig"
)

var list = loader.Use{Tool: "fleetmind_task_list_active", Input: args{}, Context: args{}}

// withTasks returns the plugin under the real loader, with so many open tasks in its SQLite ledger.
func withTasks(b *testing.B, count int) *loader.Rig {
	r := loader.New(b, "fleetmind", nil, nil)
	var backup bytes.Buffer
	for i := range count {
		made, err := task.New(task.Draft{
			ID: fmt.Sprintf("%08x", i), Project: "demo", Worker: "forge", DelegatedBy: "main", DefinitionOfDone: "It works.",
		}, "create", time.Now())
		suite.Must(b, err)
		fmt.Fprintf(&backup, "%s\n", task.JSON(args{"v": 1, "task": made}, ""))
	}
	load := exec.CommandContext(b.Context(), "go", "run", "github.com/clawcrew/clawcrew/fleetmind/cmd/"+binary, "task", "import")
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
