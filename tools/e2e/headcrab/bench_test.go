package headcrab

import (
	"fmt"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/tools/internal/gateway"
	"github.com/clawcrew/clawcrew/tools/internal/rig"
)

var inScope = gateway.Config{"sessionKey": "agent:main:direct:synthetic"}

func BenchmarkReminderHook(b *testing.B) {
	r := rig.New(b, "headcrab", nil, nil)
	for _, messages := range []int{100, 1000} {
		transcript := make([]gateway.Config, messages)
		for i := range transcript {
			transcript[i] = gateway.Config{"role": "user", "content": strings.Repeat("word ", 200)}
		}
		b.Run(fmt.Sprint("messages=", messages), func(b *testing.B) {
			r.Measure(
				b,
				rig.Use{Hook: "before_prompt_build", Input: gateway.Config{"messages": transcript}, Context: inScope},
				"delegate",
			)
		})
	}
}

func BenchmarkWrapHook(b *testing.B) {
	r := rig.New(b, "headcrab", nil, nil)
	for _, kilobytes := range []int{1, 100, 1000, 10_000} {
		task := strings.Repeat(strings.Repeat("word ", 19)+"éé\n", kilobytes*10)
		call := gateway.Config{"toolName": "sessions_spawn", "params": gateway.Config{"task": task}}
		b.Run(fmt.Sprint("kB=", kilobytes), func(b *testing.B) {
			r.Measure(b, rig.Use{Hook: "before_tool_call", Input: call, Context: inScope}, "[Headcrab handoff]")
		})
	}
}

func BenchmarkStartToFirstAnswer(b *testing.B) {
	for _, selectors := range []int{10, 100} {
		r := rig.New(b, "headcrab", scopeOf(selectors), nil)
		b.Run(fmt.Sprint("selectors=", selectors), func(b *testing.B) {
			r.Measure(b, rig.Use{Hook: "before_prompt_build", Context: inScope, Cold: true}, "delegate")
		})
	}
}

func BenchmarkIdleMemory(b *testing.B) {
	for _, turns := range []int{100, 1000} {
		r := rig.New(b, "headcrab", nil, nil)
		b.Run(fmt.Sprint("turns=", turns), func(b *testing.B) {
			r.Run(b, rig.Use{Hook: "before_prompt_build", Context: inScope}, turns)
			r.MeasureMemory(b)
		})
	}
}

func scopeOf(selectors int) gateway.Config {
	scope := []string{"dm:synthetic"}
	for len(scope) < selectors {
		scope = append(scope, fmt.Sprint("dm:", len(scope)))
	}
	return gateway.Config{"scope": scope}
}
