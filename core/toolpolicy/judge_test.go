package toolpolicy

import (
	"github.com/google/go-cmp/cmp"
	"testing"
)

func TestVerdictNamesTheListToChange(t *testing.T) {
	optional := Tool{Name: "plan", Plugin: "crew", Optional: true}
	cases := map[string]struct {
		gateway, own Policy
		want         Verdict
	}{
		"nobody opts in":      {want: Verdict{Cause: NotOptedIn}},
		"its plugin is named": {own: Policy{AlsoAllow: []string{" Crew "}}},
		"the gateway denies": {
			gateway: Policy{Deny: []string{"pl*"}},
			own:     Policy{Allow: []string{"plan"}},
			want:    Verdict{Cause: Denied},
		},
		"the agent allows others": {
			own:  Policy{Allow: []string{"read"}},
			want: Verdict{Cause: NotAllowed, Own: true},
		},
		"an empty list replaces the gateway's": {
			gateway: Policy{Profile: "coding", AlsoAllow: []string{"crew"}},
			own:     Policy{AlsoAllow: []string{}},
			want:    Verdict{Cause: NotInProfile, Own: true, Profile: "coding"},
		},
		"the agent's profile wins": {gateway: Policy{Profile: "minimal"}, own: Policy{Profile: "full"}},
	}
	for name, c := range cases {
		if diff := cmp.Diff(c.want, Judge(c.gateway, c.own, optional)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
