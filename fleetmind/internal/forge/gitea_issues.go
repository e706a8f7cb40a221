package forge

import (
	"cmp"
	"context"
	"fmt"
	"html"
	"regexp"
	"slices"
	"time"

	"code.gitea.io/sdk/gitea"

	"github.com/clawcrew/clawcrew/core/pull"
)

func (g *giteaForge) Comments(ctx context.Context, number int) ([]pull.Comment, error) {
	allAtOnce := gitea.ListIssueCommentOptions{ListOptions: gitea.ListOptions{Page: -1}}
	all, _, err := g.sdk(ctx).ListIssueComments(g.owner, g.name, int64(number), allAtOnce)
	if err != nil {
		return nil, err
	}
	var comments []pull.Comment
	for _, c := range all {
		comments = append(comments, pull.Comment{By: giteaLogin(c.Poster), Body: c.Body})
	}
	return comments, nil
}

func (g *giteaForge) Comment(ctx context.Context, number int, body string) error {
	comment := gitea.CreateIssueCommentOption{Body: body}
	_, _, err := g.sdk(ctx).CreateIssueComment(g.owner, g.name, int64(number), comment)
	return err
}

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
	var issues []pull.Issue
	for issue, err := range listed {
		if err != nil {
			return nil, err
		}
		// Gitea answers with every issue if the label is not one of the repository's own.
		if !giteaHasLabel(issue, label) {
			return nil, nil
		}
		issues = append(issues, pull.Issue{Number: int(issue.Index), URL: issue.HTMLURL, Updated: issue.Updated})
	}
	slices.SortFunc(issues, func(a, b pull.Issue) int { return cmp.Compare(a.Number, b.Number) })
	return issues, nil
}

func (g *giteaForge) Labelled(ctx context.Context, number int, label string) (pull.Labelled, bool, error) {
	issue, _, err := g.sdk(ctx).GetIssue(g.owner, g.name, int64(number))
	if err != nil || !giteaHasLabel(issue, label) {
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
	if err := g.get(ctx, fmt.Sprintf("%s/issues/%d/timeline", g.repo(), number), &events); err != nil {
		return pull.Labelled{}, false, err
	}
	record := issueRecord{title: issue.Title, body: issue.Body, updated: issue.Updated}
	record.history = func(ctx context.Context) ([]version, error) { return g.history(ctx, number) }
	for _, event := range events {
		added := event.Body == "1" // Taking a label off is an event of the same type.
		switch {
		case event.Type == "label" && added && event.Label.Name == label:
			record.events = append(record.events, issueEvent{addsLabel: true, by: event.User.Login, at: event.At})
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
