package forge

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v93/github"

	"github.com/clawcrew/clawcrew/core/pull"
)

// githubHasLabel reports whether something is an open issue with the label. To GitHub, a pull request is an issue too.
func githubHasLabel(issue *github.Issue, label string) bool {
	return issue.GetState() == "open" && !issue.IsPullRequest() &&
		slices.ContainsFunc(issue.Labels, func(l *github.Label) bool { return strings.EqualFold(l.GetName(), label) })
}

func (g *githubForge) Issues(ctx context.Context, label string) ([]pull.Issue, error) {
	options := &github.IssueListByRepoOptions{
		State:       "open",
		Labels:      []string{label},
		Sort:        "created",
		Direction:   "asc",
		ListOptions: githubPage,
	}
	all, err := collect(g.rest.Issues.ListByRepoIter(ctx, g.owner, g.name, options))
	if err != nil {
		return nil, err
	}
	var issues []pull.Issue
	for _, issue := range all {
		if githubHasLabel(issue, label) {
			issues = append(issues, pull.Issue{
				Number: issue.GetNumber(), URL: issue.GetHTMLURL(),
				Updated: issue.GetUpdatedAt().Time, Comments: issue.GetComments(),
			})
		}
	}
	return issues, nil
}

func (g *githubForge) Labelled(ctx context.Context, number int, label string) (pull.Labelled, bool, error) {
	issue, _, err := g.rest.Issues.Get(ctx, g.owner, g.name, number)
	if statusOf(err) == http.StatusGone {
		return pull.Labelled{}, false, nil // It was deleted.
	}
	if err != nil || !githubHasLabel(issue, label) {
		return pull.Labelled{}, false, err
	}
	events, err := collect(g.rest.Issues.ListIssueEventsIter(ctx, g.owner, g.name, number, &githubPage))
	if err != nil {
		return pull.Labelled{}, false, err
	}
	editors, err := g.Editors(ctx, pull.Comment{Handle: issue.GetNodeID()})
	if err != nil {
		return pull.Labelled{}, false, err
	}
	record := issueRecord{title: issue.GetTitle(), body: issue.GetBody(), updated: issue.GetUpdatedAt().Time}
	record.authors = append(editors, githubAuthor(issue.GetUser()))
	record.history = func(ctx context.Context) ([]version, error) { return g.history(ctx, issue) }
	for _, event := range events {
		by := githubAuthor(event.GetActor())
		switch {
		case event.GetEvent() == "labeled" && strings.EqualFold(event.GetLabel().GetName(), label):
			labelling := issueEvent{addsLabel: true, by: by, at: event.GetCreatedAt().Time}
			record.events = append(record.events, labelling)
		case event.GetEvent() == "renamed":
			record.events = append(record.events, issueEvent{by: by, oldTitle: event.GetRename().GetFrom()})
		}
	}
	return record.asLabelled(ctx)
}

const historyQuery = `query($id: ID!) { node(id: $id) { ... on Issue { userContentEdits(first: 100) { nodes { editedAt deletedAt diff } } } } }`

// githubMaxVersions is how many versions GitHub keeps. From there on, it drops some.
const githubMaxVersions = 100

func (g *githubForge) history(ctx context.Context, issue *github.Issue) (versions []version, err error) {
	var data struct {
		Node struct {
			UserContentEdits *struct {
				// Nodes has the newest first.
				Nodes []struct {
					EditedAt  time.Time
					DeletedAt *time.Time
					// Diff is the whole text, despite its name.
					Diff string
				}
			}
		}
	}
	if err := g.graphQL(ctx, historyQuery, map[string]any{"id": issue.GetNodeID()}, &data); err != nil {
		return nil, err
	}
	if data.Node.UserContentEdits == nil {
		return nil, errors.New("the forge did not give the issue's history")
	}
	edits := data.Node.UserContentEdits.Nodes
	// GitHub does not promise the order, or what a diff is, so both are checked against the body that we know.
	lacksOriginal := len(edits) == 1
	endsElsewhere := len(edits) > 0 && edits[0].Diff != issue.GetBody()
	if lacksOriginal || endsElsewhere {
		return nil, errors.New("the issue's history does not lead to its text")
	}
	for _, edit := range slices.Backward(edits) {
		if edit.DeletedAt != nil || len(edits) >= githubMaxVersions {
			edit.Diff = ""
		}
		text := func() (string, error) { return edit.Diff, nil }
		versions = append(versions, version{at: edit.EditedAt, text: text})
	}
	return versions, nil
}
