package scope

import (
	"flag"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func init() { _ = flag.Set("rapid.seed", "1") }

func scopeOf(t interface{ Fatal(...any) }, texts ...string) Scope {
	s := Scope{Agents: []string{"main", "Root"}}
	for _, text := range texts {
		selector, err := ParseSelector(text)
		if err != nil {
			t.Fatal(text, err)
		}
		s.Selectors = append(s.Selectors, selector)
	}
	return s
}

func TestVerdicts(t *testing.T) {
	for _, c := range []struct {
		selector, key string
		want          Verdict
	}{
		{"dm:*", "agent:main:direct:a", SelectedDM},
		{"dm:*", "agent:root:telegram:direct:a", SelectedDM},
		{"dm:*", "agent:main:matrix:work:direct:@group:example.org", SelectedDM},
		{"dm:U1", "agent:main:slack:direct:u1:thread:1.2", SelectedPeer},
		{"dm:a", "agent:main:direct:ab", UnselectedDM},
		{"dm:a", "agent:main:matrix:direct:a:example.org", UnselectedDM},
		{"dm:a", "agent:main:direct:b:thread:a", UnselectedDM},
		{"dm:*", "agent:main:main", UnselectedMain},
		{"session:main", "agent:main:main", SelectedMain},
		{"session:main", "agent:main:main:thread:7", SelectedMain},
		{"session:main", "agent:main:main:heartbeat", Background},
		{"session:main", "agent:main:direct:main", UnselectedDM},
		{"session:dashboard", "agent:main:dashboard:4f1c", SelectedDashboard},
		{"session:dashboard", "agent:main:dashboard:4f1c:thread:7", SelectedDashboard},
		{"session:dashboard", "agent:main:dashboard:", Background},
		{"session:dashboard", "agent:main:slack:group:dashboard:a", Shared},
		{"session:dashboard", "agent:other:dashboard:4f1c", OtherAgent},
		{"session:dashboard", "agent:main:main", UnselectedMain},
		{"session:main", "agent:main:dashboard:4f1c", UnselectedDashboard},
		{"dm:*", "agent:other:direct:a", OtherAgent},
		{"dm:*", "agent:main:slack:group:direct:a", Shared},
		{"dm:*", "agent:main:subagent:direct:a", Child},
		{"dm:*", "agent:main:acp:direct:a", Child},
		{"dm:*", "agent:main:cron:direct:a", Background},
		{"dm:*", "agent:main:a:b:c:direct:a", Background},
		{"dm:*", "agent:main::direct:a", Background},
		{"dm:*", "agent:main:direct:", Malformed},
		{"dm:*", "telegram:direct:a", Malformed},
		{"dm:*", "", Malformed},
	} {
		if got := scopeOf(t, c.selector).Judge(c.key); got != c.want {
			t.Errorf("%s on %q: verdict %d, want %d", c.selector, c.key, got, c.want)
		}
	}
}

func TestSelectorsThatCouldWidenAreRefused(t *testing.T) {
	for _, text := range []string{"", "*", "dm", "dm:", "dm:any", "dm:ANY", "dm:a:b", "dm:a*", "dm: a", "dm:a\u200b", " dm:*", "DM:*", "group:*", "session:*"} {
		if _, err := ParseSelector(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

// trickyID is made of the words that keys are made of.
var trickyID = rapid.Custom(func(t *rapid.T) string {
	keywords := []string{"direct", "group", "channel", "subagent", "main", "agent", "thread", "dashboard", "a", "7"}
	word := rapid.SampledFrom(keywords)
	return strings.Join(rapid.SliceOfN(word, 1, 5).Draw(t, "words"), ":")
})

func TestGroupsChannelsAndChildrenNeverMatch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		prefix := rapid.SampledFrom([]string{"slack:group:", "slack:channel:", "slack:work:channel:", "subagent:"}).
			Draw(t, "prefix")
		key := "agent:main:" + prefix + trickyID.Draw(t, "id")
		if scopeOf(t, "dm:*", "dm:a", "session:main", "session:dashboard").Judge(key).In() {
			t.Fatalf("%s is in scope", key)
		}
	})
}

func TestEveryDMAndItsThreadsMatch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		prefix := "agent:main:" + rapid.SampledFrom([]string{"", "slack:", "slack:work:"}).
			Draw(t, "routing") +
			"direct:"
		id := trickyID.Draw(t, "id")
		if !scopeOf(t, "dm:*").Judge(prefix+id).In() || !scopeOf(t, "dm:a").Judge(prefix+"a:thread:"+id).In() {
			t.Fatalf("%s with %s is out of scope", prefix, id)
		}
	})
}

func FuzzJudge(f *testing.F) {
	f.Add("dm:a", "agent:main:slack:direct:a:thread:1")
	f.Add("session:main", "agent:main:main")
	f.Fuzz(func(t *testing.T, text, key string) {
		selector, err := ParseSelector(text)
		if !(Scope{[]string{"main"}, []Selector{selector}}).Judge(key).In() {
			return
		}
		if err != nil || !scopeOf(t, "dm:*", "session:main", "session:dashboard").Judge(key).In() {
			t.Errorf("%q picks %q, which the widest scope does not", text, key)
		}
	})
}
