package task

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/clawcrew/clawcrew/core/text"
)

// Normalize puts an imported task in the form that we store. It returns what is odd about the task, and was kept.
func (t *Task) Normalize() []string {
	oddities := NormalizeRecord(t, t.Foreign)
	// These repeat the record's times. If they kept another form, the task would seem moved by another tool.
	seen := &t.State.Seen
	for _, at := range []*string{&seen.Accepted, &seen.Unblocked, &seen.Shipped, &seen.Blocked} {
		*at = string(Stamp(*at).Normal())
	}
	for _, field := range []labelled{
		{label: "title", value: t.Title},
		{label: "description", value: t.Description},
		{label: "definition of done", value: t.DefinitionOfDone},
		{label: "summary", value: t.Summary},
		{label: "reason for blocking", value: t.BlockedReason},
		{label: "reason for unblocking", value: t.UnblockedReason},
		{label: "reason for rework", value: t.ReworkReason},
	} {
		if len(field.value) > maxText {
			const format = "its %s is %s, where a new task's may be 64 KiB; it is kept whole"
			oddities = append(oddities, fmt.Sprintf(format, field.label, text.Count(len(field.value), "byte")))
		}
	}
	if len(t.History) > maxHistory {
		const format = "its history has %s; the next move will keep only the last %d"
		oddities = append(oddities, fmt.Sprintf(format, text.Count(len(t.History), "move"), maxHistory))
	}
	if len(t.Updates) > maxHistory {
		oddities = append(oddities, "its update_history has "+text.Count(len(t.Updates), "update")+"; it is kept whole")
	}
	return oddities
}

// NormalizeRecord puts every Stamp of an imported record, given by pointer, in its Normal form. It returns what is odd
// about the record's stamps and its foreign attributes.
func NormalizeRecord(record any, foreign Foreign) []string {
	var oddities []string
	for name := range foreign {
		if strings.HasPrefix(name, "clawcrew_") {
			oddities = append(oddities, "it was exported by an older release than wrote it; all is kept, "+
				"but its newer attributes may have no effect, so export that table with this release if you still can")
			break
		}
	}
	eachStamp(reflect.ValueOf(record), func(s *Stamp) {
		*s = s.Normal()
		if *s != "" && s.Time().IsZero() {
			const format = "%q is not a time with a zone, such as 2026-01-01T09:00:00Z; it is kept, and counts as none"
			oddities = append(oddities, fmt.Sprintf(format, text.Head(string(*s), 40)))
		}
	})
	return oddities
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
