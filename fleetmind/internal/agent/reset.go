package agent

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

// The host passes on the end of a subscription's limit only in words, and each runtime has its own.
var (
	// resetAtClock matches Codex's "Next reset in 3 hours, Jan 5 at 3:04 PM UTC", which is in the gateway's
	// time zone, and Claude Code's "resets 3pm (Europe/Berlin)" and "resets Jan 5, 3:30pm (UTC)".
	resetAtClock = regexp.MustCompile(`(?i)(?:resets|next reset in \d+ \w+,|try again at) ` +
		`(?:([a-z]{3} \d{1,2})(?:, \d{4})?(?:,| at) )?(\d{1,2})(?::(\d\d))? ?([ap]m)(?: \(([\w/+-]+)\))?`)
	// resetAfterWait matches "Try again in ~45 min" and "try again in 2 hours 5 minutes".
	resetAfterWait = regexp.MustCompile(`(?i)(?:try again|resets?) in ((?:~?\d{1,6} ?(?:day|hour|min)[a-z]*,? ?)+)`)
	partOfWait     = regexp.MustCompile(`(?i)(\d+) ?(day|hour|min)`)
)

var unitsOfWait = map[string]time.Duration{"day": 24 * time.Hour, "hour": time.Hour, "min": time.Minute}

// longestLimit is a month. A reset that seems to be later has been misread.
const longestLimit = 32 * 24 * time.Hour

// resetIn returns the end of the limit that an error names, or the zero time if it names none in the future.
func resetIn(words string, now time.Time) time.Time {
	var reset time.Time
	atClock := resetAtClock.FindStringSubmatch(words)
	afterWait := resetAfterWait.FindStringSubmatch(words)
	switch {
	case atClock != nil:
		reset = nextClockTime(
			clockTime{day: atClock[1], hour: atClock[2], minute: atClock[3], half: atClock[4], zone: atClock[5]},
			now,
		)
	case afterWait != nil:
		reset = now.Add(sumOfWait(afterWait[1]))
	}
	if !reset.After(now) || reset.Sub(now) > longestLimit {
		return time.Time{}
	}
	return reset
}

func sumOfWait(words string) (sum time.Duration) {
	for _, part := range partOfWait.FindAllStringSubmatch(words, -1) {
		count, _ := strconv.Atoi(part[1]) // It is a few digits.
		unit := unitsOfWait[strings.ToLower(part[2])]
		if time.Duration(count) > longestLimit/unit {
			return 0
		}
		sum += time.Duration(count) * unit
	}
	return sum
}

// clockTime is a time as it was written. The day, the minute and the zone may be empty.
type clockTime struct{ day, hour, minute, half, zone string }

// lateReset is how long a limit may outlast the time that it names. Until then, that time does not mean tomorrow.
const lateReset = time.Hour

// nextClockTime returns the moment that a clock time means, or the zero time if it cannot be read.
func nextClockTime(c clockTime, now time.Time) time.Time {
	if c.zone != "" {
		zone, err := time.LoadLocation(c.zone)
		if err != nil {
			return time.Time{}
		}
		now = now.In(zone)
	}
	if c.minute == "" {
		c.minute = "00"
	}
	namesDay := c.day != ""
	if !namesDay {
		c.day = now.Format("Jan 2")
	}
	read, err := time.Parse("Jan 2 3:04PM", c.day+" "+c.hour+":"+c.minute+strings.ToUpper(c.half))
	if err != nil {
		return time.Time{}
	}
	at := time.Date(now.Year(), read.Month(), read.Day(), read.Hour(), read.Minute(), 0, 0, now.Location())
	switch {
	case now.Sub(at) < lateReset:
		return at
	case namesDay:
		return at.AddDate(1, 0, 0)
	}
	return at.AddDate(0, 0, 1)
}
