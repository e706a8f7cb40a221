package task

import (
	"cmp"
	"regexp"
	"strings"
	"time"
)

// Stamp is a time as FleetMind stores it. It stays text, so that a conditional
// write can name exactly what it read.
type Stamp string

// At returns the stamp of t: whole seconds, in UTC.
func At(t time.Time) Stamp { return Stamp(t.UTC().Format(time.RFC3339)) }

// Time returns the stamp's time, or the zero time if it has none.
func (s Stamp) Time() time.Time {
	if s == "" {
		return time.Time{}
	}
	t, _ := time.Parse(time.RFC3339, string(s)) // zero on failure
	return t
}

// looseStamp matches a time with a zone as databases, shells and people write it.
var looseStamp = regexp.MustCompile(
	`(?i)^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d(?:\.\d+)?) ?(?:Z|UTC|([+-]\d\d):?(\d\d)?(?: UTC)?)$`,
)

// Normal returns a stamp in the form of At. It leaves alone one that is in UTC and
// in RFC 3339 already, and one that names no instant.
func (s Stamp) Normal() Stamp {
	if strings.HasSuffix(string(s), "Z") && !s.Time().IsZero() {
		return s
	}
	parts := looseStamp.FindStringSubmatch(strings.TrimSpace(string(s)))
	if parts == nil {
		return s
	}
	zone := "Z"
	if hours := parts[3]; hours != "" {
		minutes := cmp.Or(parts[4], "00")
		zone = hours + ":" + minutes
	}
	at, err := time.Parse(time.RFC3339, parts[1]+"T"+parts[2]+zone)
	if err != nil || At(at).Time().IsZero() {
		return s
	}
	return At(at)
}
