package agent

import (
	"testing"
	"time"
)

var newYearsEve = time.Date(2026, 12, 31, 14, 10, 0, 0, time.UTC)

func TestResetIsReadFromEachRuntimesWords(t *testing.T) {
	for words, want := range map[string]time.Duration{
		"Next reset in 3 hours, Dec 31 at 4:15 PM UTC. Wait until the reset time.": 2*time.Hour + 5*time.Minute,
		"Next reset in 2 days, Jan 2, 2027 at 2:10 PM UTC.":                        48 * time.Hour,
		"You've hit your limit · resets 3pm (UTC)":                                 50 * time.Minute,
		"You've hit your limit · resets 4:30pm (Europe/Berlin)":                    80 * time.Minute,
		"You've hit your limit · resets 12am (UTC)":                                9*time.Hour + 50*time.Minute,
		"You've hit your weekly limit · resets Jan 1, 2pm (UTC)":                   23*time.Hour + 50*time.Minute,
		"You have hit your ChatGPT usage limit. Try again in ~45 min.":             45 * time.Minute,
		"try again in 1 day 2 hours 5 minutes":                                     26*time.Hour + 5*time.Minute,

		"resets 2pm (UTC)":           0, // It is a little late, and does not mean tomorrow.
		"resets Dec 30, 2pm (UTC)":   0,
		"resets 3pm (Nowhere/Known)": 0,
		"resets 77pm":                0,
		"try again in 999999 days":   0,
		"try again later":            0,
	} {
		var got time.Duration
		if reset := resetIn(words, newYearsEve); !reset.IsZero() {
			got = reset.Sub(newYearsEve)
		}
		if got != want {
			t.Errorf("%q means a wait of %s, not %s", words, want, got)
		}
	}
}

func FuzzResetIsNeverPastOrFarOff(f *testing.F) {
	f.Add("resets Jan 1, 2:30pm (UTC)")
	f.Add("try again in 1 day 2 hours")
	f.Fuzz(func(t *testing.T, words string) {
		reset := resetIn(words, newYearsEve)
		wait := reset.Sub(newYearsEve)
		if !reset.IsZero() && (wait <= 0 || wait > longestLimit) {
			t.Errorf("%q gives a wait of %s", words, wait)
		}
	})
}
