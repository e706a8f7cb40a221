package spawnagent

import (
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/tools/internal/standin"
)

var keyOfChild = regexp.MustCompile(`agent:main:subagent:[0-9a-f-]+`)

// BenchmarkCleanup counts the sessions that `cleanup: delete` leaves, of children
// that end together. The two tools take turns, so that both meet the same load.
// The host never says that it has given up on one, so the count is taken once
// none has gone for a minute.
func BenchmarkCleanup(b *testing.B) {
	const parents, each = 4, 5
	g := shared.Get(b)
	left := map[string][]string{}
	count := func() int { return len(left["spawn_agent"]) + len(left["sessions_spawn"]) }
	for b.Loop() {
		for range parents {
			for _, tool := range []string{"spawn_agent", "sessions_spawn"} {
				var calls []standin.Reply
				for range each {
					call := spawn("coder", unique("task"))
					if tool == "sessions_spawn" {
						call = standin.UseDeferred(tool, object{"task": unique("task"), "cleanup": "delete"})
					}
					calls = append(calls, call)
				}
				for _, result := range play(b, g, newSession(), calls...) {
					key := keyOfChild.FindString(result)
					if key == "" {
						b.Fatalf("%s started no child: %s", tool, result)
					}
					left[tool] = append(left[tool], key)
				}
			}
		}
		for changed := time.Now(); count() > 0 && time.Since(changed) < time.Minute; time.Sleep(5 * time.Second) {
			before := count()
			for tool, keys := range left {
				left[tool] = slices.DeleteFunc(
					keys,
					func(key string) bool { return sessionEntry(b, g, key, nil) == nil },
				)
			}
			if count() < before {
				changed = time.Now()
			}
		}
	}
	for tool, keys := range left {
		b.ReportMetric(float64(len(keys))/float64(b.N), "left-by-"+tool)
	}
	b.ReportMetric(parents*each, "children-of-each")
}
