package toolpolicy

import (
	"flag"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// What the real gateway makes of a table of policies is shown in tools/e2e/bridge.

func init() { _ = flag.Set("rapid.seed", "1") }

func TestPatternsMatchAsRegularExpressionsDo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pattern := rapid.StringMatching(`[ab*]{0,6}`).Draw(t, "pattern")
		name := rapid.StringMatching(`[ab]{0,6}`).Draw(t, "name")
		want := regexp.MustCompile("^" + strings.ReplaceAll(pattern, "*", ".*") + "$").MatchString(name)
		if Matches(pattern, name) != want {
			t.Fatalf("want %t", want)
		}
	})
}

func TestEveryToolIsTheHostsOrAPluginsAndADenialWins(t *testing.T) {
	list := rapid.SliceOfN(
		rapid.SampledFrom([]string{"*", "crew", "crew_*", "group:fs", "group:openclaw", PluginTools}),
		0,
		2,
	)
	policy := rapid.Custom(func(t *rapid.T) Policy {
		return Policy{
			rapid.SampledFrom([]string{"", "minimal", "coding", "full"}).Draw(t, "profile"),
			list.Draw(t, "allow"),
			list.Draw(t, "alsoAllow"),
			nil,
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		gateway, own := policy.Draw(t, "gateway"), policy.Draw(t, "own")
		for group, tool := range map[string]Tool{"group:openclaw": {Name: "sessions_spawn"}, PluginTools: {Name: "crew_get", Plugin: "crew"}} {
			for _, denied := range []string{"group:openclaw", PluginTools} {
				narrowed := gateway
				narrowed.Deny = []string{denied}
				want := Judge(gateway, own, tool)
				if denied == group {
					want = Verdict{Cause: Denied}
				}
				if got := Judge(narrowed, own, tool); got != want {
					t.Fatalf("denying %s makes %+v of %s, want %+v", denied, got, tool.Name, want)
				}
			}
		}
	})
}
