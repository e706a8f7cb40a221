package forge

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/clawcrew/clawcrew/core/pull"
)

// issueRecord is an issue as it is now, with what has happened to it.
type issueRecord struct {
	title, body string
	updated     time.Time
	// authors have written or edited the body.
	authors []string
	// events has the oldest first.
	events []issueEvent
	// history returns the versions of the body, oldest first, or none if it was never edited.
	history func(context.Context) ([]version, error)
}

// issueEvent puts on the label that we look for, or else changes the title.
type issueEvent struct {
	addsLabel bool
	by        string
	at        time.Time
	oldTitle  string
	// id is set where the forge numbers events and comments together.
	id int64
}

// version is the body of an issue from some time on.
type version struct {
	at time.Time
	// text returns "" if the forge has lost it, or its author has deleted it.
	text func() (string, error)
}

// asLabelled works out what the issue said when it was last labelled.
func (r issueRecord) asLabelled(ctx context.Context) (pull.Labelled, bool, error) {
	title := r.title
	for i, event := range slices.Backward(r.events) {
		if !event.addsLabel {
			title = event.oldTitle
			continue
		}
		body, known, err := r.bodyAt(ctx, event.at)
		if err != nil {
			return pull.Labelled{}, false, err
		}
		labelled := pull.Labelled{By: event.by, At: event.at, EventID: event.id, Changed: !known}
		labelled.Authors = r.authorsAfter(r.events[:i])
		if known {
			labelled.Title = title
			labelled.Body = body
		}
		return labelled, true, nil
	}
	return pull.Labelled{}, false, nil // Nobody is on record for the label, so it counts for nothing.
}

// authorsAfter returns the authors of the body, and those who changed the title in some events, each once.
func (r issueRecord) authorsAfter(events []issueEvent) []string {
	authors := slices.Clone(r.authors)
	for _, event := range events {
		if !event.addsLabel {
			authors = append(authors, event.by)
		}
	}
	slices.Sort(authors)
	return slices.Compact(authors)
}

// bodyAt returns the body that the issue had at a time, or false if the forge cannot say.
func (r issueRecord) bodyAt(ctx context.Context, at time.Time) (body string, known bool, err error) {
	versions, err := r.history(ctx)
	_, isDown := errors.AsType[*Unavailable](err)
	if isDown || ctx.Err() != nil {
		return "", false, errors.Join(err, ctx.Err())
	}
	if err != nil {
		// With no history to read, anything that has touched the issue since may have been an edit.
		return r.body, !r.updated.After(at), nil
	}
	// Times are in whole seconds. An edit in the label's own second counts as later, since nobody had time to read it.
	stood := len(versions) - 1
	for stood > 0 && !versions[stood].at.Before(at) {
		stood--
	}
	if stood == len(versions)-1 {
		return r.body, true, nil
	}
	body, err = versions[stood].text()
	return body, body != "", err
}

// IsGone reports whether an error says that an issue or a comment is not there.
func IsGone(err error) bool {
	return statusOf(err) == http.StatusNotFound || statusOf(err) == http.StatusGone
}
