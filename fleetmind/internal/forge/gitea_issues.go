package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"html"
	"net/http"
	"regexp"
	"slices"
	"time"

	"code.gitea.io/sdk/gitea"

	"github.com/clawcrew/clawcrew/core/pull"
)

// giteaHasLabel reports whether something is an open issue with the label.
func giteaHasLabel(issue *gitea.Issue, label string) bool {
	return issue.State == gitea.StateOpen && issue.PullRequest == nil &&
		slices.ContainsFunc(issue.Labels, func(l *gitea.Label) bool { return l.Name == label })
}

func (g *giteaForge) Issues(ctx context.Context, label string) ([]pull.Issue, error) {
	filter := gitea.ListIssueOption{State: gitea.StateOpen, Type: gitea.IssueTypeIssue, Labels: []string{label}}
	listed := giteaList(func(page gitea.ListOptions) ([]*gitea.Issue, *gitea.Response, error) {
		filter.ListOptions = page
		return g.sdk(ctx).ListRepoIssues(g.owner, g.name, filter)
	})
	const wholePage = 50
	var issues []pull.Issue
	others := 0
	for issue, err := range listed {
		if err != nil {
			return nil, err
		}
		if giteaHasLabel(issue, label) {
			issues = append(issues, pull.Issue{
				Number: int(issue.Index), URL: issue.HTMLURL, Updated: issue.Updated, Comments: issue.Comments,
			})
			continue
		}
		// An issue may have changed while Gitea made the list. But Gitea answers with every issue if the label
		// is not one of the repository's own, and that list is not worth reading to its end.
		others++
		if others == wholePage {
			break
		}
	}
	slices.SortFunc(issues, func(a, b pull.Issue) int { return cmp.Compare(a.Number, b.Number) })
	return issues, nil
}

func (g *giteaForge) Labelled(ctx context.Context, number int, label string) (pull.Labelled, bool, error) {
	issue, _, err := g.sdk(ctx).GetIssue(g.owner, g.name, int64(number))
	if statusOf(err) == http.StatusNotFound {
		return pull.Labelled{}, false, nil // It was deleted.
	}
	if err != nil || !giteaHasLabel(issue, label) {
		return pull.Labelled{}, false, err
	}
	events, err := g.timeline(ctx, number)
	if err != nil {
		return pull.Labelled{}, false, err
	}
	editors, err := g.editorsOfIssue(ctx, number)
	if err != nil {
		return pull.Labelled{}, false, err
	}
	record := issueRecord{title: issue.Title, body: issue.Body, updated: issue.Updated}
	record.authors = append(editors, giteaAuthor(issue.Poster, issue.OriginalAuthor))
	record.history = func(ctx context.Context) ([]version, error) { return g.history(ctx, number) }
	for _, event := range events {
		by := giteaAuthor(event.User, "")
		added := event.Body == "1" // Taking a label off is an event of the same type.
		switch {
		case event.Type == "label" && added && event.Label.Name == label:
			record.events = append(record.events, issueEvent{addsLabel: true, by: by, at: event.At, id: event.ID})
		case event.Type == "change_title":
			record.events = append(record.events, issueEvent{by: by, oldTitle: event.OldTitle})
		}
	}
	return record.asLabelled(ctx)
}

// giteaEvent is one entry of an issue's or a pull request's timeline. The library cannot read one that has a label.
type giteaEvent struct {
	ID         int64
	Type, Body string
	User       *gitea.User
	Label      struct{ Name string }
	OldTitle   string    `json:"old_title"`
	Review     int64     `json:"review_id"`
	At         time.Time `json:"created_at"`
}

// timeline asks for no page, so that Gitea gives all of the events.
func (g *giteaForge) timeline(ctx context.Context, number int) (events []giteaEvent, err error) {
	err = g.get(ctx, fmt.Sprintf("%s/issues/%d/timeline", g.repo(), number), &events)
	return events, err
}

// editorsOfIssue is Editors for the body of an issue, of which only the history says whether it was edited.
func (g *giteaForge) editorsOfIssue(ctx context.Context, number int) ([]string, error) {
	editors, err := g.possibleEditors(ctx)
	if err != nil || len(editors) == 0 {
		return nil, err
	}
	versions, err := g.history(ctx, number)
	if _, isDown := errors.AsType[*Unavailable](err); isDown {
		return nil, err
	}
	if err == nil && len(versions) == 0 {
		return nil, nil
	}
	return editors, nil
}

// giteaMaxVersions is how many versions Gitea keeps. From there on, it drops some.
const giteaMaxVersions = 20

var (
	// The time is the last thing in an entry of the history, after its author's name.
	versionTime = regexp.MustCompile(`datetime="([^"]+)"[^<]*</[\w-]+>\s*$`)
	// A version is shown as its difference from the one before. Without what was deleted and the tags, that is its text.
	diffMarkup = regexp.MustCompile(`<span class=.gd.>[^<]*</span>|<[^>]*>`)
)

// history reads what the issue's page shows under "edited", since the API has no history.
func (g *giteaForge) history(ctx context.Context, number int) ([]version, error) {
	address := fmt.Sprintf("%s/issues/%d/content-history", g.pages(), number)
	var list struct {
		// Results has the newest first.
		Results []struct {
			Name string
			ID   int64 `json:"value"`
		}
	}
	if err := g.get(ctx, address+"/list?comment_id=0", &list); err != nil {
		return nil, err
	}
	var versions []version
	for _, entry := range slices.Backward(list.Results) {
		match := versionTime.FindStringSubmatch(entry.Name)
		if match == nil {
			return nil, fmt.Errorf("version %d of the issue has no time", entry.ID)
		}
		at, err := time.Parse(time.RFC3339, html.UnescapeString(match[1]))
		if err != nil {
			return nil, fmt.Errorf("read the time of version %d of the issue: %w", entry.ID, err)
		}
		text := func() (string, error) {
			if len(list.Results) >= giteaMaxVersions {
				return "", nil // The version that was labelled may be among the dropped ones.
			}
			return g.versionText(ctx, fmt.Sprintf("%s/detail?comment_id=0&history_id=%d", address, entry.ID))
		}
		versions = append(versions, version{at: at, text: text})
	}
	return versions, nil
}

func (g *giteaForge) versionText(ctx context.Context, url string) (string, error) {
	var detail struct{ DiffHTML string }
	if err := g.get(ctx, url, &detail); err != nil {
		return "", err
	}
	return html.UnescapeString(diffMarkup.ReplaceAllString(detail.DiffHTML, "")), nil
}
