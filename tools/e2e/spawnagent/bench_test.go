package spawnagent

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/clawcrew/clawcrew/tools/e2e/suite"
	"github.com/clawcrew/clawcrew/tools/internal/rig"
)

func childKey(i int) string { return fmt.Sprint("agent:main:subagent:", i) }

func storeBindings(b *testing.B, r *rig.Rig, from, to int) {
	b.Helper()
	for i := from; i < to; i++ {
		writeBinding(b, r.StateDir, childKey(i))
	}
}

func check(tool string) rig.Use {
	return rig.Use{
		Hook:    "before_tool_call",
		Input:   object{"toolName": tool, "params": object{"path": "a.go"}},
		Context: object{"sessionKey": childKey(0)},
	}
}

// The target is 0.3 ms, however many bindings are stored.
func BenchmarkToolCallCheck(b *testing.B) {
	r, have := rig.New(b, "spawnagent", nil, nil), 0
	for _, count := range []int{1000, 10_000} {
		storeBindings(b, r, have, count)
		have = count
		b.Run(
			fmt.Sprint("refused/bindings=", count),
			func(b *testing.B) { r.Measure(b, check("write"), "write is not permitted") },
		)
		b.Run(fmt.Sprint("permitted/bindings=", count), func(b *testing.B) { r.Measure(b, check("read"), "null") })
	}
}

// The target is 50 ms.
func BenchmarkStartToFirstAnswer(b *testing.B) {
	r, have := rig.New(b, "spawnagent", nil, nil), 0
	use := check("write")
	use.Cold = true
	for _, count := range []int{1000, 10_000} {
		storeBindings(b, r, have, count)
		have = count
		b.Run(fmt.Sprint("bindings=", count), func(b *testing.B) { r.Measure(b, use, "write is not permitted") })
	}
}

// The target is 15 MB.
func BenchmarkIdleMemory(b *testing.B) {
	for _, count := range []int{10, 100} {
		r := rig.New(b, "spawnagent", nil, nil)
		storeBindings(b, r, 0, count)
		suite.Must(b, os.Mkdir(filepath.Join(r.StateDir, "subagents"), 0o700))
		for i := range count {
			suite.Must(
				b,
				os.WriteFile(
					filepath.Join(r.StateDir, "subagents", fmt.Sprint(i, ".md")),
					fmt.Appendf(nil, "---\nname: agent-%d\ntools: Read\n---\nReview.", i),
					0o600,
				),
			)
		}
		b.Run(fmt.Sprint("presets=", count), func(b *testing.B) {
			r.Run(b, check("read"), 1)
			listed, _ := r.Run(b, rig.Use{Tool: "agent_presets_list", Input: object{}, Context: object{}}, 1)
			suite.Holds(b, listed, "agent-0")
			r.MeasureMemory(b)
		})
	}
}
