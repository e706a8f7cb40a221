package agent

import (
	"github.com/google/go-cmp/cmp"
	"testing"
)

func TestOutageIsNotHeldAgainstTheTask(t *testing.T) {
	cases := map[string]struct {
		state State
		want  Ending
	}{
		"a reply":                  {state: State{Status: StatusOK}, want: Replied},
		"a reply that was cut off": {state: State{Status: StatusError, CutOff: true}, want: Replied},
		"a class of outage":        {state: State{Status: StatusError, Failure: "billing"}, want: Unavailable},
		"an outage with no class": {
			state: State{Status: StatusError, Error: "Gateway is draining"},
			want:  Unavailable,
		},
		"the host's time limit": {state: State{Status: StatusTimeout, Failure: "timeout"}, want: Failed},
		"another class, in the words of an outage": {
			state: State{Status: StatusError, Failure: "format", Error: "network"},
			want:  Failed,
		},
	}
	for name, c := range cases {
		if diff := cmp.Diff(c.want, outcomeOf(c.state).Ending); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
