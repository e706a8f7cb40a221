package task

import (
	"cmp"
	"slices"
	"time"

	"github.com/clawcrew/clawcrew/core/mask"
	"github.com/clawcrew/clawcrew/core/text"
)

const (
	maxTrail = 30  // deeds in a trail, of the worker and of the reviewer each
	maxDeed  = 160 // bytes of a deed
)

// Deed is one step of a run: a tool that it called, and on what.
type Deed struct {
	// At is in Unix milliseconds, and differs between any two deeds of a run.
	At   int64  `json:"at"`
	What string `json:"what"`
	// Review marks a deed of the reviewer's. Any other is the worker's.
	Review bool `json:"review,omitempty"`
}

// Time returns when it was done.
func (d Deed) Time() time.Time { return time.UnixMilli(d.At) }

// Deeds returns the worker's or the reviewer's part of the trail, oldest first.
func (t *Task) Deeds(ofReviewer bool) []Deed {
	return slices.DeleteFunc(slices.Clone(t.Trail), func(d Deed) bool { return d.Review != ofReviewer })
}

// RecordTrail adds the run's deeds, which come oldest first. Those that the trail has already change nothing.
// It masks the known secrets, and all that looks like one.
func (r Run) RecordTrail(deeds []Deed, secrets ...string) Event {
	isReview := r.step() == StepReview
	return edit(func(t *Task, _ time.Time) bool {
		own := t.Deeds(isReview)
		known := len(own)
		for _, deed := range deeds {
			if len(own) == 0 || deed.At > own[len(own)-1].At {
				masked := mask.Line(deed.What, secrets...)
				own = append(own, Deed{At: deed.At, What: text.Head(masked, maxDeed), Review: isReview})
			}
		}
		if len(own) == known {
			return false
		}
		t.Trail = append(t.Deeds(!isReview), lastFew(own, maxTrail)...)
		slices.SortStableFunc(t.Trail, func(a, b Deed) int { return cmp.Compare(a.At, b.At) })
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
