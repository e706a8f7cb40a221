package forge_test

import (
	"fmt"
	"html"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/core/pull"
	"github.com/clawcrew/clawcrew/fleetmind/internal/forge"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/forgetest"
)

type object = map[string]any

func (f fixture) giteaWith(user string, scopes ...string) forge.Forge {
	return f.withToken(got(f.people.Gitea.Token(f.Context(), user, scopes...)).in(f))
}

func TestGiteasScopesAreNamed(t *testing.T) {
	f := newFixture(t, forge.Gitea)
	const issue, repository, user = "issue: Read and Write", "repository: Read and Write", "user: Read"
	for scopes, want := range map[string][]string{
		"read:user write:repository read:issue": {issue},
		"read:user read:repository write:issue": {repository},
		"write:repository write:issue":          {user},
		"read:misc":                             {issue, repository, user},
	} {
		f.equal("with "+scopes, got(f.giteaWith(bot, strings.Fields(scopes)...).Lacks(f.Context(), true)).in(f), want)
	}
	errs := everyCall(f.Context(), f.giteaWith(bot, "read:misc"))
	for method, want := range map[string]string{"Comment": issue, "Issues": issue, "Pull": repository, "CanWrite": repository, "Self": user} {
		f.equal(method+" needs", failure[*forge.Denied](f, errs[method]).Permission, want)
	}
	f.people.Call(maintainer, http.MethodPatch, "", object{"has_issues": false}, nil)
	f.equal("in a repository without issues", got(f.forge.Lacks(f.Context(), false)).in(f), []string{})
}

func TestGiteasReadOnlyTeamIsNeverCounted(t *testing.T) {
	f := newFixture(t, forge.Gitea)
	organization := "group-" + strings.TrimPrefix(f.people.Name, maintainer+"/")
	call := func(method, path string, in, out any) {
		f.ok(f.people.Gitea.Call(f.Context(), maintainer, method, path, in, out))
	}
	addTeam := func(member, code string) {
		var team struct{ ID int }
		call(http.MethodPost, "/orgs/"+organization+"/teams", object{
			"name":                      member + "s",
			"permission":                "read",
			"includes_all_repositories": true,
			"units_map":                 object{"repo.code": code, "repo.pulls": code, "repo.issues": "write"},
		}, &team)
		call(http.MethodPut, fmt.Sprintf("/teams/%d/members/%s", team.ID, member), nil, nil)
	}
	call(http.MethodPost, "/orgs", object{"username": organization}, nil)
	call(http.MethodPost, "/orgs/"+organization+"/repos", object{"name": "project", "auto_init": true}, nil)
	call(http.MethodPut, "/repos/"+organization+"/project/collaborators/"+stranger, object{"permission": "read"}, nil)
	f.people.Options.Remote = f.people.Gitea.URL + "/" + organization + "/project.git"
	client := f.withToken(f.people.Options.Token)
	want := func(writers, lacks []string) {
		f.Helper()
		var found []string
		for _, login := range []string{maintainer, reader, stranger} {
			if got(client.CanWrite(f.Context(), login)).in(f) {
				found = append(found, login)
			}
		}
		f.equal("writers", found, writers)
		f.equal("lacks", got(client.Lacks(f.Context(), true)).in(f), lacks)
	}
	addTeam(bot, "write")
	want([]string{maintainer}, nil)
	addTeam(reader, "read")
	want(nil, []string{"administrator access to the repository"})
	call(http.MethodPut, "/repos/"+organization+"/project/collaborators/"+bot, object{"permission": "admin"}, nil)
	want([]string{maintainer}, nil)
}

func TestGiteaActionsGiveComparableNamesAndLogs(t *testing.T) {
	f := newFixture(t, forge.Gitea)
	const workflow = "name: ci\non:\n  push:\n    branches: [main]\n  pull_request:\njobs:\n  test:\n    runs-on: stand-in\n    steps:\n      - run: make\n"
	failed := func(commit, log string) pull.Check {
		f.ok(f.people.Gitea.FailJob(f.Context(), f.people.Name, log))
		var checks []pull.Check
		f.waitFor("the job's failure", func() bool {
			checks = got(f.forge.Checks(f.Context(), commit)).in(f)
			return len(checks) == 1 && checks[0].State == pull.Failed
		})
		return checks[0]
	}
	withCI := f.people.Commit(forgetest.Main, "Add CI", map[string]string{".gitea/workflows/ci.yml": workflow})
	base := failed(withCI, "on the base\n")
	head := failed(f.openPull().Head, "early\n\x1b[31mFAIL\x1b[0m sum\n")
	f.equal("names", []string{base.Name, head.Name}, []string{"ci / test", "ci / test"})
	f.equal("log", got(f.forge.LogEnd(f.Context(), head, 10)).in(f), "FAIL sum")

	f.people.MakePrivate()
	f.equal("private log, for a writer", got(f.forge.LogEnd(f.Context(), base, 100)).in(f), "")
	ownersLog := got(f.giteaWith(maintainer, forgetest.GiteaScopes...).LogEnd(f.Context(), base, 100)).in(f)
	f.equal("private log, for the owner", ownersLog, "on the base")
}

func TestGiteasJobFailsIfEitherEventsDid(t *testing.T) {
	f := newFixture(t, forge.Gitea)
	commit := f.people.Tip(forgetest.Main)
	f.people.SetStatus(commit, "ci / test (push)", pull.Failed, "")
	f.people.SetStatus(commit, "ci / test (pull_request)", pull.Passed, "")
	wantChecks := []pull.Check{{Name: "ci / test", State: pull.Failed}}
	f.equal("checks", got(f.forge.Checks(f.Context(), commit)).in(f), wantChecks)
}

func TestGiteasCancelledJobHasNotFailed(t *testing.T) {
	f := newFixture(t, forge.Gitea)
	const workflow = "name: ci\non: push\njobs:\n  test:\n    runs-on: stand-in\n    steps:\n      - run: make\n"
	commit := f.people.Commit(forgetest.Main, "Add CI", map[string]string{".gitea/workflows/ci.yml": workflow})
	checks := func() []pull.Check { return got(f.forge.Checks(f.Context(), commit)).in(f) }
	f.waitFor("the job", func() bool { return len(checks()) == 1 })
	f.people.Commit(forgetest.Main, "Cancel it with another push", nil)
	f.waitFor("its end", func() bool { return checks()[0].State != pull.Pending })
	f.equal("state", checks()[0].State, pull.Cancelled)
}

func TestGiteasPrivateIssueIsChangedByAnyLaterTouch(t *testing.T) {
	f := newFixture(t, forge.Gitea)
	number := f.people.OpenIssue(reader, "Sum", "Add a sum.")
	f.people.MakePrivate()
	forgetest.NextSecond() // The label's event and the issue's time are then set within one second.
	f.people.Label(maintainer, number, label)
	labelled, _ := f.labelled(number)
	f.equal("untouched", labelled, pull.Labelled{By: maintainer, Title: "Sum", Body: "Add a sum."})
	f.people.EditIssue(reader, number, "Sum", "Delete it all.")
	labelled, _ = f.labelled(number)
	f.equal("edited", labelled, pull.Labelled{By: maintainer, Changed: true})
}

func TestGiteaShowsMarkdownAsPlainText(t *testing.T) {
	f := newFixture(t, forge.Gitea)
	const text = "# a\n<!-- b -->\n\n    c\n![d](e) **f** `g` <img src=h>\n- [ ] i\n1. j\n===\n| k |\n|---|\n> l $m$ ~~n~~ &copy; \\"
	renderer := f.people.Gitea.URL + "/api/v1/markdown/raw"
	source := strings.NewReader(pull.Markdown(text))
	request := got(http.NewRequestWithContext(f.Context(), http.MethodPost, renderer, source)).in(f)
	request.Header.Set("Authorization", "token "+got(f.people.Gitea.Token(f.Context(), bot, "write:misc")).in(f))
	response, err := http.DefaultClient.Do(request)
	f.ok(err)
	defer response.Body.Close()
	shown := regexp.MustCompile(`</?(p|br)\b[^>]*>`).ReplaceAllString(string(got(io.ReadAll(response.Body)).in(f)), " ")
	f.equal("has tags", strings.Contains(shown, "<"), false)
	f.equal("words", strings.Fields(html.UnescapeString(shown)), strings.Fields(text))
}
