package pull

import (
	"slices"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/text"
)

// Discussion is all that has been written on a pull request.
type Discussion struct {
	Comments []Comment
	Reviews  []Review
	Notes    []Comment
}

// Unheard is what no task has taken yet, oldest first. Anyone may have written it.
type Unheard struct {
	// Asks become work, if they are a writer's.
	Asks []Comment
	// Others are only read by the worker of such a task.
	Others []Comment
	// Missed are requests for changes from before the upgrade, which the release before would have taken.
	Missed []Comment
}

// Unheard sorts the comments that are neither ours nor in one of a plan's tasks. self is the token's account.
func (d Discussion) Unheard(v *plan.View, self string) (u Unheard) {
	asked, read := heardKeys(v)
	for _, c := range d.all() {
		if c.Mark(self) != "" || asked[c.Key()] {
			continue
		}
		review, inReview := d.review(c.Review)
		isOld := c.At.Before(v.UpgradedAt.Time())
		if isOld && inReview && asked[review.Key()] {
			continue // The release before took a review's notes with it, and did not list them.
		}
		if inReview && review.Verdict == Withdrawn && !isLaterCommand(c) {
			continue
		}
		requestsChanges := inReview && review.Verdict == RequestsChanges
		isAsk := c.IsCommand() || requestsChanges || (inReview && review.Verdict == OnlyComments)
		switch {
		case isAsk && !isOld:
			u.Asks = append(u.Asks, c)
		case !read[c.Key()]:
			u.Others = append(u.Others, c)
			if requestsChanges && c.Kind == ReviewText {
				u.Missed = append(u.Missed, c)
			}
		}
	}
	return u
}

// isLaterCommand reports whether a part of a withdrawn review may be a reply to the team, in one of its threads.
func isLaterCommand(c Comment) bool { return c.Kind == LineNote && c.IsCommand() }

// all returns each comment that has something to say, oldest first.
func (d Discussion) all() []Comment {
	all := slices.Clone(d.Comments)
	for _, r := range d.Reviews {
		if !text.Blank(r.Body) || r.Verdict == RequestsChanges {
			all = append(all, r.Comment)
		}
	}
	for _, note := range d.Notes {
		review, isSubmitted := d.review(note.Review)
		if !isSubmitted { // A forge shows the token's own account its pending notes.
			continue
		}
		if note.At.Before(review.At) { // Until then it was a draft.
			note.At = review.At
		}
		all = append(all, note)
	}
	slices.SortStableFunc(all, func(a, b Comment) int { return a.At.Compare(b.At) })
	return all
}

func (d Discussion) review(id int64) (Review, bool) {
	i := slices.IndexFunc(d.Reviews, func(r Review) bool { return r.ID == id })
	if i < 0 {
		return Review{}, false
	}
	return d.Reviews[i], true
}

// AsksOf returns the comments that some keys name, if they are still there.
func (d Discussion) AsksOf(keys []string) []Comment {
	return slices.DeleteFunc(d.all(), func(c Comment) bool { return !slices.Contains(keys, c.Key()) })
}

// heardKeys returns the keys of the comments that a plan's tasks were made for, and of those that they also hold.
func heardKeys(v *plan.View) (asked, read map[string]bool) {
	asked, read = map[string]bool{}, map[string]bool{}
	for i := range v.Tasks {
		source := v.Tasks[i].Source
		if source == nil {
			continue
		}
		if source.Review != 0 {
			asked[Comment{Kind: ReviewText, ID: source.Review}.Key()] = true
		}
		for _, key := range source.Asks {
			asked[key] = true
		}
		for _, key := range source.Read {
			read[key] = true
		}
	}
	return asked, read
}
