package forge_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/clawcrew/clawcrew/core/pull"
	"github.com/clawcrew/clawcrew/fleetmind/internal/forge"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/forgetest"
)

var onlyWords = cmpopts.IgnoreFields(pull.Comment{}, "Kind", "ID", "Handle", "At", "Changed", "Review", "Commit")

func TestReviewsAreThoseSubmittedEachWithItsVerdict(t *testing.T) {
	onBoth(t, func(f fixture) {
		head := f.openPull().Head
		notes := []pull.Comment{
			{Path: "sum.txt", Line: 3, Body: "Why three?", By: maintainer},
			{Path: "sum.txt", Line: 1, Body: "And one?", By: maintainer},
		}
		f.people.Review(maintainer, 1, forgetest.RequestChanges, "Not yet.", notes...)
		f.people.Review(maintainer, 1, forgetest.RequestChanges, "Nor this.")
		f.people.Review(maintainer, 1, forgetest.JustComment, "By the way.")
		f.people.Review(reader, 1, forgetest.RequestChanges, "No.")
		f.people.Review(reader, 1, forgetest.Approve, "Yes, after all.")
		f.people.Dismiss(1, f.people.Review(stranger, 1, forgetest.RequestChanges, "Never."))
		f.people.Review(stranger, 1, forgetest.RequestChanges, "Still not.")
		f.people.Review(bot, 1, forgetest.Unsent, "Perhaps.", pull.Comment{Path: "sum.txt", Line: 2, Body: "A draft."})

		reviews := got(f.forge.Reviews(f.Context(), 1)).in(f)
		verdicts := map[string]pull.Verdict{}
		for _, r := range reviews {
			verdicts[r.Body] = r.Verdict
			f.equal("its commit, and whether it has a time", []any{r.Commit, r.At.IsZero()}, []any{head, false})
		}
		f.equal("verdicts", verdicts, map[string]pull.Verdict{
			"Not yet.": pull.RequestsChanges, "Nor this.": pull.RequestsChanges, "By the way.": pull.OnlyComments,
			"No.": pull.Withdrawn, "Yes, after all.": pull.Approves,
			"Never.": pull.Withdrawn, "Still not.": pull.RequestsChanges,
		})
		f.equal("line notes", got(f.forge.LineNotes(f.Context(), 1, reviews)).in(f), notes, onlyWords)
	})
}

func TestEachKindOfCommentIsMarkedSeenOnce(t *testing.T) {
	onBoth(t, func(f fixture) {
		f.openPull()
		f.people.Comment(maintainer, 1, "A comment.")
		f.people.Review(
			maintainer,
			1,
			forgetest.JustComment,
			"A review.",
			pull.Comment{Path: "sum.txt", Line: 1, Body: "A note."},
		)
		comments := got(f.forge.Comments(f.Context(), 1)).in(f)
		reviews := got(f.forge.Reviews(f.Context(), 1)).in(f)
		notes := got(f.forge.LineNotes(f.Context(), 1, reviews)).in(f)
		for _, c := range slices.Repeat([]pull.Comment{comments[0], reviews[0].Comment, notes[0]}, 2) {
			f.ok(f.forge.MarkSeen(f.Context(), c))
		}
		f.equal("seen", f.people.Seen(1), []string{"A comment.", "A note.", "A review."})
	})
}

func TestAuthorsOfAnIssueIncludeWhoRenamedItBeforeTheLabel(t *testing.T) {
	onBoth(t, func(f fixture) {
		number := f.people.OpenIssue(stranger, "Sum", "Add a sum.")
		path := fmt.Sprint("/issues/", number)
		f.people.Call(maintainer, http.MethodPatch, path, map[string]any{"title": "Add a sum"}, nil)
		f.people.Label(maintainer, number, label)
		f.people.Call(bot, http.MethodPatch, path, map[string]any{"title": "Later"}, nil)
		labelled, _, err := f.forge.Labelled(f.Context(), number, label)
		f.ok(err)
		f.equal("authors", labelled.Authors, []string{maintainer, stranger})
	})
}

func TestGitHubsBotsAreNobodyAsAuthorsAndAsEditors(t *testing.T) {
	f := newFixture(t, forge.GitHub)
	const app = "maintainer[bot]"
	f.people.Grant(app, forgetest.Write)
	number := f.people.OpenIssue(maintainer, "Sum", "")
	f.people.Comment("Copilot", number, "A thought.")
	f.people.EditComment(app, f.people.Comment(maintainer, number, "Mine."), "Not quite mine.")
	comments := got(f.forge.Comments(f.Context(), number)).in(f)
	f.equal("authors", []string{comments[0].By, comments[1].By}, []string{pull.Nobody, maintainer})
	f.equal("editors", got(f.forge.Editors(f.Context(), comments[1])).in(f), []string{pull.Nobody, maintainer})
}

func TestGiteasEditIsInDoubtWhereATeamCanEditWithoutPushing(t *testing.T) {
	f := newFixture(t, forge.Gitea)
	organization := "triage-" + strings.TrimPrefix(f.people.Name, maintainer+"/")
	repo := "/repos/" + organization + "/project"
	call := func(method, path string, in map[string]any) {
		f.ok(f.people.Gitea.Call(f.Context(), maintainer, method, path, in, nil))
	}
	call(http.MethodPost, "/orgs", map[string]any{"username": organization})
	call(http.MethodPost, "/orgs/"+organization+"/repos", map[string]any{"name": "project", "auto_init": true})
	call(http.MethodPut, repo+"/collaborators/"+bot, map[string]any{"permission": "admin"})
	call(http.MethodPost, repo+"/issues", map[string]any{"title": "Sum"})
	call(http.MethodPost, repo+"/issues/1/comments", map[string]any{"body": "Mine."})
	f.people.Options.Remote = f.people.Gitea.URL + "/" + organization + "/project.git"
	client := f.withToken(f.people.Options.Token)
	editors := func() []string {
		return got(client.Editors(f.Context(), got(client.Comments(f.Context(), 1)).in(f)[0])).in(f)
	}
	fresh := got(client.Comments(f.Context(), 1)).in(f)[0]
	forgetest.NextSecond()
	f.ok(client.EditComment(f.Context(), fresh.ID, "Edited."))
	f.equal("editors, where only writers can edit", editors(), []string{})

	call(http.MethodPost, "/orgs/"+organization+"/teams", map[string]any{
		"name": "triage", "permission": "read", "includes_all_repositories": true,
		"units_map": map[string]string{"repo.code": "read", "repo.issues": "write"},
	})
	f.equal("editors, with such a team", editors(), []string{pull.Nobody})
	f.equal("editors of what was never edited", got(client.Editors(f.Context(), fresh)).in(f), []string{})
}

// Gitea ignores a filter for a label that is the organization's, so it lists the issues that lack it too.
func TestGiteasListKeepsTheLabelledIssuesAmongUnexpectedOnes(t *testing.T) {
	f := newFixture(t, forge.Gitea)
	organization := "labels-" + strings.TrimPrefix(f.people.Name, maintainer+"/")
	repo := "/repos/" + organization + "/project"
	var made struct{ ID int }
	post := func(path string, in map[string]any) {
		f.ok(f.people.Gitea.Call(f.Context(), maintainer, http.MethodPost, path, in, &made))
	}
	post("/orgs", map[string]any{"username": organization})
	post("/orgs/"+organization+"/repos", map[string]any{"name": "project"})
	post("/orgs/"+organization+"/labels", map[string]any{"name": label, "color": "#336699"})
	post(repo+"/issues", map[string]any{"title": "Labelled", "labels": []int{made.ID}})
	post(repo+"/issues", map[string]any{"title": "Plain"})
	f.people.Options.Remote = f.people.Gitea.URL + "/" + organization + "/project.git"
	issues := got(f.withToken(f.people.Options.Token).Issues(f.Context(), label)).in(f)
	f.equal("issues", len(issues), 1)
}
