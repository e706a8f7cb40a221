package task

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/text"
)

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
	if parts[3] != "" {
		zone = parts[3] + ":" + (parts[4] + "00")[:2]
	}
	at, err := time.Parse(time.RFC3339, parts[1]+"T"+parts[2]+zone)
	if err != nil || At(at).Time().IsZero() {
		return s
	}
	return At(at)
}

// Normalize puts an imported task in the form that we store. It returns what is odd about it and was kept.
func (t *Task) Normalize() (oddities []string, err error) {
	if oddities, err = NormalizeRecord(t, &t.Foreign); err != nil {
		return nil, err
	}
	for _, words := range [][2]string{
		{"title", t.Title}, {"description", t.Description}, {"definition of done", t.DefinitionOfDone}, {"summary", t.Summary},
		{"reason for blocking", t.BlockedReason}, {"reason for unblocking", t.UnblockedReason}, {"reason for rework", t.ReworkReason},
	} {
		if len(words[1]) > maxText {
			oddities = append(
				oddities,
				fmt.Sprintf(
					"its %s is %s, where a new task's may be 64 KiB; it is kept whole",
					words[0],
					text.Count(len(words[1]), "byte"),
				),
			)
		}
	}
	if len(t.History) > maxHistory {
		oddities = append(
			oddities,
			fmt.Sprintf(
				"its history has %s; the next move will keep only the last %d",
				text.Count(len(t.History), "move"),
				maxHistory,
			),
		)
	}
	if len(t.Updates) > maxHistory {
		oddities = append(
			oddities,
			fmt.Sprintf("its update_history has %s; it is kept whole", text.Count(len(t.Updates), "update")),
		)
	}
	return oddities, nil
}

func NormalizeRecord(record any, foreign *Foreign) (oddities []string, err error) {
	if slices.ContainsFunc(
		slices.Collect(maps.Keys(*foreign)),
		func(name string) bool { return strings.HasPrefix(name, "clawcrew_") },
	) {
		oddities = append(
			oddities,
			"it was exported by an older release than wrote it; all is kept, but its newer attributes may have no effect, "+
				"so export that table with this release if you still can",
		)
	}
	eachStamp(reflect.ValueOf(record), func(s *Stamp) {
		if *s = s.Normal(); *s != "" && s.Time().IsZero() {
			oddities = append(
				oddities,
				fmt.Sprintf(
					"%q is not a time with a zone, such as 2026-01-01T09:00:00Z; it is kept, and counts as none",
					text.Head(string(*s), 40),
				),
			)
		}
	})
	return oddities, nil
}

func eachStamp(v reflect.Value, visit func(*Stamp)) {
	switch {
	case v.Type() == reflect.TypeFor[Stamp]():
		visit(v.Addr().Interface().(*Stamp))
	case v.Kind() == reflect.Pointer && !v.IsNil():
		eachStamp(v.Elem(), visit)
	case v.Kind() == reflect.Slice:
		for i := range v.Len() {
			eachStamp(v.Index(i), visit)
		}
	case v.Kind() == reflect.Struct:
		for _, field := range v.Fields() {
			if field.CanSet() {
				eachStamp(field, visit)
			}
		}
	}
}
