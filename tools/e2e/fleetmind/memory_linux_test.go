package fleetmind

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/tools/e2e/suite"
)

// writeExport writes an export of so many open tasks, made in the last six days.
func writeExport(b *testing.B, path string, count int) {
	file, err := os.Create(path)
	suite.Must(b, err)
	out := bufio.NewWriter(file)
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
		}, "create", time.Now().Add(-time.Duration(i)*5*time.Second))
		suite.Must(b, err)
		fmt.Fprintf(out, "%s\n", text.JSON(args{"v": 2, "task": made}, ""))
	}
	suite.Must(b, out.Flush())
	suite.Must(b, file.Close())
}

// peakMB runs a command, and watches its largest resident set until it ends.
// Its rusage would not do: that starts from the size of the process that forked it.
func peakMB(b *testing.B, command *exec.Cmd) float64 {
	suite.Must(b, command.Start())
	for kB := 0.0; ; time.Sleep(time.Millisecond) {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", command.Process.Pid))
		suite.Must(b, err)
		_, peak, running := strings.Cut(string(status), "VmHWM:")
		if !running {
			suite.Must(b, command.Wait())
			return kB / 1024
		}
		_, err = fmt.Sscan(peak, &kB)
		suite.Must(b, err)
	}
}

// BenchmarkCommandMemory reports the peak resident set of the commands that go
// through every task. The target is under twice as much at ten times the tasks.
func BenchmarkCommandMemory(b *testing.B) {
	program := filepath.Join(b.TempDir(), binary)
	build := exec.CommandContext(
		b.Context(),
		"go",
		"build",
		"-o",
		program,
		"github.com/clawcrew/clawcrew/fleetmind/cmd/"+binary,
	)
	if out, err := build.CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	for _, count := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint("tasks=", count), func(b *testing.B) {
			export := filepath.Join(b.TempDir(), "export.jsonl")
			writeExport(b, export, count)
			run := func(b *testing.B, state string, words ...string) {
				command := exec.CommandContext(b.Context(), program, words...)
				command.Env = append(command.Environ(), "OPENCLAW_STATE_DIR="+state)
				b.ReportMetric(peakMB(b, command), "MB")
			}
			var state string
			folder := b.TempDir()
			b.Run("import", func(b *testing.B) {
				for i := 0; b.Loop(); i++ {
					state = filepath.Join(folder, fmt.Sprint(i))
					run(b, state, "task", "import", export)
				}
			})
			for name, words := range map[string][]string{
				"export": {"task", "export"}, "doctor": {"doctor"}, "list": {"task", "list", "--all", "--limit", "0"},
			} {
				b.Run(name, func(b *testing.B) {
					for b.Loop() {
						run(b, state, words...)
					}
				})
			}
		})
	}
}
