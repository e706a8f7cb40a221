package forge

import (
	"cmp"
	"context"
	"fmt"
	"html"
	"net/http"
	"regexp"
	"slices"
	"time"

	"code.gitea.io/sdk/gitea"

	"github.com/clawcrew/clawcrew/core/pull"
)

func (g *giteaForge) Comments(ctx context.Context, number int) (comments []pull.Comment, err error) {
	all, _, err := g.sdk(ctx).
		ListIssueComments(g.owner, g.name, int64(number), gitea.ListIssueCommentOptions{ListOptions: gitea.ListOptions{Page: -1}})

		// All at once.
	for _, c := range all {
		comments = append(comments, pull.Comment{By: giteaLogin(c.Poster), Body: c.Body})
	}
	return comments, err
}

func (g *giteaForge) Comment(ctx context.Context, number int, body string) error {
	_, _, err := g.sdk(ctx).
		CreateIssueComment(g.owner, g.name, int64(number), gitea.CreateIssueCommentOption{Body: body})
	return err
}

// giteaAsks reports whether something is an open issue with the label.
func giteaAsks(issue *gitea.Issue, label string) bool {
	return issue.State == gitea.StateOpen && issue.PullRequest == nil &&
		slices.ContainsFunc(issue.Labels, func(l *gitea.Label) bool { return l.Name == label })
}

func (g *giteaForge) Issues(ctx context.Context, label string) (issues []pull.Issue, err error) {
	for issue, err := range giteaList(func(page gitea.ListOptions) ([]*gitea.Issue, *gitea.Response, error) {
		return g.sdk(ctx).ListRepoIssues(g.owner, g.name, gitea.ListIssueOption{ListOptions: page, State: gitea.StateOpen, Type: gitea.IssueTypeIssue, Labels: []string{label}})
	}) {
		// Gitea answers with every issue if the label is not one of the repository's own.
		if err != nil || !giteaAsks(issue, label) {
			return nil, err
		}
		issues = append(issues, pull.Issue{Number: int(issue.Index), URL: issue.HTMLURL, Updated: issue.Updated})
	}
	slices.SortFunc(issues, func(a, b pull.Issue) int { return cmp.Compare(a.Number, b.Number) })
	return issues, nil
}

func (g *giteaForge) Labelled(ctx context.Context, number int, label string) (pull.Labelled, bool, error) {
	issue, _, err := g.sdk(ctx).GetIssue(g.owner, g.name, int64(number))
	if err != nil || !giteaAsks(issue, label) {
		return pull.Labelled{}, false, err
	}
	// The library cannot read an event that has a label. Asked for no page, Gitea gives all of them.
	var events []struct {
		Type, Body string
		User       struct{ Login string }
		Label      struct{ Name string }
		OldTitle   string    `json:"old_title"`
		At         time.Time `json:"created_at"`
	}
	if _, err := g.call(
		ctx,
		http.MethodGet,
		fmt.Sprintf("%s/issues/%d/timeline", g.repo(), number),
		nil,
		&events,
	); err != nil {
		return pull.Labelled{}, false, err
	}
	record := issueRecord{title: issue.Title, body: issue.Body, updated: issue.Updated}
	record.history = func(ctx context.Context) ([]version, error) { return g.history(ctx, number) }
	for _, event := range events {
		switch added := event.Body == "1"; {
		case event.Type == "label" && added && event.Label.Name == label:
			record.events = append(record.events, issueEvent{labels: true, by: event.User.Login, at: event.At})
		case event.Type == "change_title":
			record.events = append(record.events, issueEvent{oldTitle: event.OldTitle})
		}
	}
	return record.asLabelled(ctx)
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
func (g *giteaForge) history(ctx context.Context, number int) (versions []version, err error) {
	address := fmt.Sprintf("%s/issues/%d/content-history", g.pages(), number)
	var list struct {
		// Results has the newest first.
		Results []struct {
			Name  string
			Value int64
		}
	}
	if _, err := g.call(ctx, http.MethodGet, address+"/list?comment_id=0", nil, &list); err != nil {
		return nil, err
	}
	for _, entry := range slices.Backward(list.Results) {
		m := versionTime.FindStringSubmatch(entry.Name)
		if m == nil {
			return nil, fmt.Errorf("version %d of the issue has no time", entry.Value)
		}
		at, err := time.Parse(time.RFC3339, html.UnescapeString(m[1]))
		if err != nil {
			return nil, err
		}
		versions = append(versions, version{at, func() (string, error) {
			if len(list.Results) >= giteaMaxVersions {
				return "", nil
			}
			var detail struct{ DiffHTML string }
			_, err := g.call(
				ctx,
				http.MethodGet,
				fmt.Sprintf("%s/detail?comment_id=0&history_id=%d", address, entry.Value),
				nil,
				&detail,
			)
			return html.UnescapeString(diffMarkup.ReplaceAllString(detail.DiffHTML, "")), err
		}})
	}
	return versions, nil
}
