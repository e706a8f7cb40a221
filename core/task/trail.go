package task

import (
	"slices"
	"time"

	"github.com/clawcrew/clawcrew/core/mask"
	"github.com/clawcrew/clawcrew/core/text"
)

const (
	maxTrail = 30  // deeds in a trail
	maxDeed  = 160 // bytes of a deed
)

// Deed is one step of a run: a tool that it called, and on what.
type Deed struct {
	// At is in Unix milliseconds, and differs between any two deeds of a run.
	At   int64  `json:"at"`
	What string `json:"what"`
}

// Time returns when it was done.
func (d Deed) Time() time.Time { return time.UnixMilli(d.At) }

// RecordTrail adds a run's deeds, which come oldest first. Those that the trail has already change nothing.
// It masks the known secrets, and all that looks like one.
func RecordTrail(deeds []Deed, secrets ...string) Event {
	return edit(func(t *Task, _ time.Time) bool {
		trail := slices.Clone(t.Trail)
		for _, deed := range deeds {
			if len(trail) == 0 || deed.At > trail[len(trail)-1].At {
				masked := mask.Line(deed.What, secrets...)
				trail = append(trail, Deed{At: deed.At, What: text.Head(masked, maxDeed)})
			}
		}
		if len(trail) == len(t.Trail) {
			return false
		}
		t.Trail = lastFew(trail, maxTrail)
		return t.contentSize() <= maxContent
	})
}

// maskOldTrail masks the deeds of formats 2 and 3, which kept them as they came.
func (t *Task) maskOldTrail() {
	trail := slices.Clone(t.Trail)
	for i := range trail {
		trail[i].What = mask.Line(trail[i].What)
	}
	if !slices.Equal(trail, t.Trail) {
		t.Trail = trail
		t.Unsaved = true
	}
}

// LastDeed says in n bytes or so what a run last did for the task, and when. It is "" if none has done anything.
func (t *Task) LastDeed(n int, now time.Time) string {
	if len(t.Trail) == 0 {
		return ""
	}
	last := t.Trail[len(t.Trail)-1]
	return text.Age(last.Time(), now) + " ago: " + text.Head(last.What, n)
}
