package plan_test

import (
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/plan"
)

func TestSinceIsAnAgeOrATimeThatHasPassed(t *testing.T) {
	morning := time.Date(2026, 3, 10, 8, 0, 0, 0, time.FixedZone("", 2*60*60))
	for typed, want := range map[string]time.Duration{
		"12h": 12 * time.Hour, " 90m ": 90 * time.Minute, "2d": 48 * time.Hour, "2026-03-10": 8 * time.Hour,
		"2026-03-09T22:00": 10 * time.Hour, "2026-03-09T22:00:00Z": 8 * time.Hour,
	} {
		since, err := plan.ParseSince(typed, morning)
		if err != nil || morning.Sub(since) != want {
			t.Errorf("%q is %v, %v", typed, since, err)
		}
	}
	for _, typed := range []string{"last night", "-2h", "-1d", "d", "12", "2026-03-11"} {
		if since, err := plan.ParseSince(typed, morning); err == nil {
			t.Errorf("%q is %v", typed, since)
		}
	}
}
