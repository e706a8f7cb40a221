package task

import (
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"time"
)

// looseStamp matches a time with a zone as databases, shells and people write it.
var looseStamp = regexp.MustCompile(`(?i)^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d(?:\.\d+)?) ?(?:Z|UTC|([+-]\d\d):?(\d\d)?(?: UTC)?)$`)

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
	if oddities, err = normalize(t, &t.Foreign); err != nil {
		return nil, err
	}
	for _, text := range [][2]string{
		{"title", t.Title}, {"description", t.Description}, {"definition of done", t.DefinitionOfDone}, {"summary", t.Summary},
		{"reason for blocking", t.BlockedReason}, {"reason for unblocking", t.UnblockedReason}, {"reason for rework", t.ReworkReason},
	} {
		if len(text[1]) > maxText {
			oddities = append(oddities, fmt.Sprintf("its %s is %s, where a new task's may be 64 KiB; it is kept whole", text[0], Count(len(text[1]), "byte")))
		}
	}
	if len(t.History) > maxHistory {
		oddities = append(oddities, fmt.Sprintf("its history has %s; the next move will keep only the last %d", Count(len(t.History), "move"), maxHistory))
	}
	if len(t.Updates) > maxHistory {
		oddities = append(oddities, fmt.Sprintf("its update_history has %s; it is kept whole", Count(len(t.Updates), "update")))
	}
	return oddities, nil
}

// Normalize is like Task.Normalize.
func (r *Receipt) Normalize() (oddities []string, err error) { return normalize(r, &r.Foreign) }

func normalize(record any, foreign *Foreign) (oddities []string, err error) {
	if err := foreign.adopt(record); err != nil {
		return nil, err
	}
	eachStamp(reflect.ValueOf(record), func(s *Stamp) {
		if *s = s.Normal(); *s != "" && s.Time().IsZero() {
			oddities = append(oddities, fmt.Sprintf("%q is not a time with a zone, such as 2026-01-01T09:00:00Z; it is kept, and counts as none", clip(string(*s), 40)))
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

// adopt moves into a record's own fields the attributes that were foreign only to the older release that exported it.
func (f *Foreign) adopt(record any) error {
	if len(*f) == 0 {
		return nil
	}
	for _, field := range reflect.VisibleFields(reflect.TypeOf(record).Elem()) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		value, found := (*f)[name]
		if !found || !strings.HasPrefix(name, "clawcrew_") || field.Type == reflect.TypeFor[Foreign]() {
			continue
		}
		text, err := json.Marshal(map[string]any{name: value.plain()})
		if err == nil {
			err = json.Unmarshal(text, record)
		}
		if err != nil {
			return fmt.Errorf("%s in clawcrew_foreign: %w", name, err)
		}
		delete(*f, name)
	}
	return nil
}

// plain returns the value without DynamoDB's types. We write no sets and no bytes.
func (a Attribute) plain() any {
	switch {
	case a.S != nil:
		return *a.S
	case a.N != nil:
		return json.Number(*a.N)
	case a.BOOL != nil:
		return *a.BOOL
	case a.NULL != nil:
		return nil
	case a.L != nil:
		list := make([]any, len(a.L))
		for i, item := range a.L {
			list[i] = item.plain()
		}
		return list
	case a.M != nil:
		object := map[string]any{}
		for name, item := range a.M {
			object[name] = item.plain()
		}
		return object
	}
	return a
}
