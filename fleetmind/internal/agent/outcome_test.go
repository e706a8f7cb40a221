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

func TestOnlyASessionPastTheModelsLimitIsTooLong(t *testing.T) {
	for _, c := range []struct {
		state State
		want  bool
	}{
		{state: State{Failure: "context_overflow"}, want: true},
		{state: State{Error: "Auto-compaction failed before the next model request"}, want: true},
		{state: State{Error: "Auto-compaction failed", Failure: "rate_limit"}},
		{state: State{Failure: "format"}},
	} {
		c.state.Status = StatusError
		if got := outcomeOf(c.state).TooLong; got != c.want {
			t.Errorf("TooLong is %v for %+v", got, c.state)
		}
	}
}
