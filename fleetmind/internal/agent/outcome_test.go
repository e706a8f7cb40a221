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
		"any error during a reload": {
			state: State{Status: StatusError, Error: "new words", Reloaded: true},
			want:  Unavailable,
		},
		"the words of a reload": {
			state: State{Status: StatusError, Error: "prepared model runtime publication was superseded"},
			want:  Unavailable,
		},
		"a full disk": {
			state: State{Status: StatusError, Error: "ENOSPC: cannot write"},
			want:  Unavailable,
		},
		"a session that is too long": {state: State{Status: StatusError, Failure: "context_overflow"}, want: TooLong},
		"a failed compaction": {
			state: State{Status: StatusError, Error: "Auto-compaction failed"},
			want:  TooLong,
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
