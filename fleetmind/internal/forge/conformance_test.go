package forge_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/sync/errgroup"

	"github.com/clawcrew/clawcrew/core/pull"
	"github.com/clawcrew/clawcrew/fleetmind/internal/forge"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/forgetest"
)

const (
	maintainer = forgetest.Maintainer
	bot        = forgetest.Bot
	reader     = forgetest.Reader
	stranger   = forgetest.Stranger
)

var ignoreLinks = cmpopts.IgnoreFields(pull.Check{}, "URL", "Job", "Workflow")

func TestSelfIsAskedOnce(t *testing.T) {
	onBoth(t, func(f fixture) {
		f.equal("requests of Open", len(f.people.Proxy.Requests()), 0)
		for range 2 {
			f.equal("login", got(f.forge.Self(f.Context())).in(f), bot)
		}
		f.equal("requests", len(f.people.Proxy.Requests()), 1)
	})
}

func TestOnlyWritersCanWrite(t *testing.T) {
	onBoth(t, func(f fixture) {
		for _, access := range []forgetest.Access{forgetest.Write, forgetest.Admin} {
			f.people.Grant(bot, access)
			for login, want := range map[string]bool{maintainer: true, bot: true, reader: false, stranger: false, "unknown": false, "": false, "ci[bot]": false} {
				canWrite := got(f.forge.CanWrite(f.Context(), login)).in(f)
				f.equal(fmt.Sprintf("%q, asked with access %d", login, access), canWrite, want)
			}
		}
	})
}

func TestLacksNamesWriteAccessAndChangesNothing(t *testing.T) {
	onBoth(t, func(f fixture) {
		f.equal("a writer lacks", got(f.forge.Lacks(f.Context(), true)).in(f), []string{})
		f.equal("statuses", len(f.people.Statuses(f.people.Tip(forgetest.Main))), 0)
		f.equal("the first issue or pull request", f.people.OpenIssue(stranger, "First", ""), 1)
		f.people.MakePrivate()
		for _, access := range []forgetest.Access{forgetest.Read, forgetest.NoAccess} {
			f.people.Grant(bot, access)
			lacks := got(f.forge.Lacks(f.Context(), true)).in(f)
			f.equal("a non-writer lacks", lacks, []string{"write access to the repository"})
		}
		_, err := f.withToken("synthetic-unknown").Lacks(f.Context(), true)
		f.equal("status for an unknown token", failure[*forge.Denied](f, err).Status, 401)
	})
}

func TestPullRequestGoesFromDraftToReady(t *testing.T) {
	onBoth(t, func(f fixture) {
		opened := f.openPull()
		want := pull.Request{
			Number: 1,
			URL:    f.people.Pulls()[0].URL,
			Title:  "Add a sum",
			Body:   "The plan.",
			Head:   f.people.Tip(branch),
			Base:   forgetest.Main,
			Draft:  true,
		}
		f.equal("opened", opened, want)
		found, _ := f.findPull()
		f.equal("found", found, want)

		want.Title, want.Body = "Add two sums", "More."
		f.ok(f.forge.EditPull(f.Context(), 1, want.Title, want.Body, false))
		f.equal("edited", f.pull(1), want)

		want.Draft = false
		for _, ready := range []bool{true, true, false} {
			f.ok(f.forge.EditPull(f.Context(), 1, want.Title, want.Body, ready))
			f.equal("ready", f.pull(1), want)
		}
		f.ok(f.forge.EditPull(f.Context(), 1, "WIP: "+strings.Repeat("é", 300), "", false))
		f.equal("a draft by its title", f.pull(1).Draft, false)

		head := f.people.Commit(branch, "Add more", nil)
		f.waitFor("the new head", func() bool { return f.pull(1).Head == head })
	})
}

func TestThereIsOnePullRequestAfterALostReply(t *testing.T) {
	onBoth(t, func(f fixture) {
		f.people.Commit(branch, "Add a sum", map[string]string{"sum.txt": "one\n"})
		f.people.Proxy.LoseNextReply("/pulls")
		_, err := f.forge.OpenPull(f.Context(), branch, forgetest.Main, "First", "")
		_ = failure[*forge.Unavailable](f, err)
		f.equal("title", got(f.forge.OpenPull(f.Context(), branch, forgetest.Main, "Second", "")).in(f).Title, "First")
		f.equal("pull requests", len(f.people.Pulls()), 1)
	})
}

func TestGatewaysThatOpenAtOnceAgree(t *testing.T) {
	onBoth(t, func(f fixture) {
		f.people.Commit(branch, "Add a sum", map[string]string{"sum.txt": "one\n"})
		var gateways errgroup.Group
		for range 3 {
			gateways.Go(func() error {
				opened, err := f.forge.OpenPull(f.Context(), branch, forgetest.Main, "Add a sum", "")
				f.equal("number", opened.Number, 1)
				return err
			})
		}
		f.ok(gateways.Wait())
		for _, p := range f.people.Pulls() {
			f.equal(fmt.Sprint("whether it closed ", p.Number), p.Closed, p.Number != 1)
		}
		f.people.ClosePull(1)
		found, _ := f.findPull()
		f.equal("found", found.Number, 1)
	})
}

func TestFindPullTakesTheNewestAndNeverAForks(t *testing.T) {
	onBoth(t, func(f fixture) {
		f.people.Commit(branch, "Start", map[string]string{"start.txt": "start\n"})
		f.people.OpenPullFromFork(branch)
		_, found := f.findPull()
		f.equal("found a fork's", found, false)

		first := f.openPull()
		for range 2 {
			f.ok(f.forge.ClosePull(f.Context(), first.Number))
		}
		closed := f.pull(first.Number)
		flags := []bool{closed.Closed, closed.Merged, closed.Conflicts}
		f.equal("closed, merged, conflicts", flags, []bool{true, false, false})

		second := f.openPull()
		f.people.ClosePull(second.Number)
		f.people.DeleteBranch(branch)
		newest, _ := f.findPull()
		f.equal("numbers", []int{first.Number, second.Number, newest.Number}, []int{2, 3, 3})
	})
}

func TestEveryKindOfMergeIsSeen(t *testing.T) {
	t.Parallel()
	for _, method := range []forgetest.Method{forgetest.MergeCommit, forgetest.Squash, forgetest.Rebase} {
		t.Run(string(method), func(t *testing.T) {
			onBoth(t, func(f fixture) {
				want := f.openPull()
				f.ok(f.forge.EditPull(f.Context(), 1, want.Title, want.Body, true))
				f.people.Merge(1, method)
				f.people.DeleteBranch(branch)
				f.ok(f.forge.ClosePull(f.Context(), 1))
				want.Draft, want.Closed, want.Merged, want.MergeCommit = false, true, true, f.people.Tip(forgetest.Main)
				f.equal("merged", f.pull(1), want)
				found, _ := f.findPull()
				f.equal("found", found, want)
			})
		})
	}
}

func TestConflictIsReportedOnlyOnceKnown(t *testing.T) {
	onBoth(t, func(f fixture) {
		f.openPull()
		f.ok(f.forge.EditPull(f.Context(), 1, "Add a sum", "", true))
		f.people.Commit(forgetest.Main, "Add another sum", map[string]string{"sum.txt": "four\n"})
		f.equal("conflicts at first", f.pull(1).Conflicts, false)
		f.waitFor("the conflict", func() bool { return f.pull(1).Conflicts })
		f.people.Commit(branch, "Agree", map[string]string{"sum.txt": "four\n"})
		f.waitFor("its end", func() bool { return !f.pull(1).Conflicts })
	})
}

func TestDefusedTextClosesNothing(t *testing.T) {
	onBoth(t, func(f fixture) {
		spared, meant := f.people.OpenIssue(stranger, "Spared", ""), f.people.OpenIssue(stranger, "Meant", "")
		words := fmt.Sprintf("fixes #%d, Closes: %s#%[1]d and resolves !%[1]d", spared, f.people.Name)
		f.people.Commit(branch, pull.Defuse(words), map[string]string{"sum.txt": "one\n"})
		body := fmt.Sprintf("%s\n\nCloses #%d", pull.Markdown(words), meant)
		number := got(f.forge.OpenPull(f.Context(), branch, forgetest.Main, pull.Defuse(words), body)).in(f).Number
		f.ok(f.forge.EditPull(f.Context(), number, pull.Defuse(words), body, true))
		f.people.Merge(number, forgetest.MergeCommit)
		f.waitFor("the issue that was meant to close", func() bool { return f.people.IsClosed(meant) })
		f.equal("closed the other", f.people.IsClosed(spared), false)
	})
}

func TestChecksAreTheLatestOfEachName(t *testing.T) {
	onBoth(t, func(f fixture) {
		commit := f.people.Tip(forgetest.Main)
		f.equal("checks at first", len(got(f.forge.Checks(f.Context(), commit)).in(f)), 0)
		f.people.SetCheck(commit, "build", pull.Failed, "")
		f.people.SetCheck(commit, "build", pull.Passed, "")
		f.people.SetCheck(commit, "docs", pull.Pending, "")
		f.people.SetStatus(commit, "lint", pull.Failed, "2 problems")
		f.ok(f.forge.SetStatus(f.Context(), commit, "proof", pull.Pending, "Running"))
		f.ok(f.forge.SetStatus(f.Context(), commit, "proof", pull.Passed, strings.Repeat("é", 200)))
		proof := pull.Check{Name: "proof", State: pull.Passed, Summary: strings.Repeat("é", 139) + "…"}
		checks := got(f.forge.Checks(f.Context(), commit)).in(f)
		f.equal("checks", checks, []pull.Check{
			{
				Name:  "build",
				State: pull.Passed,
			},
			{Name: "docs", State: pull.Pending},
			{Name: "lint", State: pull.Failed, Summary: "2 problems"},
			proof,
		}, ignoreLinks)
		f.equal("the newest status", f.people.Statuses(commit)[0], proof)
	})
}

func TestAStatusCannotSendUsAnywhere(t *testing.T) {
	onBoth(t, func(f fixture) {
		commit, link := f.people.Tip(forgetest.Main), f.people.Proxy.URL+"/elsewhere/actions/runs/1/jobs/0"
		status := map[string]any{"context": "lint", "state": "error", "target_url": link}
		f.people.Call(maintainer, "POST", "/statuses/"+commit, status, nil)
		checks := got(f.forge.Checks(f.Context(), commit)).in(f)
		f.equal("checks", checks, []pull.Check{{Name: "lint", State: pull.Failed, URL: link}})
		f.people.Proxy.Requests()
		f.equal("log", got(f.forge.LogEnd(f.Context(), checks[0], 100)).in(f), "")
		f.equal("requests", f.people.Proxy.Requests(), []string{})
	})
}

func TestIssuesAreTheOpenOnesWithTheLabel(t *testing.T) {
	onBoth(t, func(f fixture) {
		f.people.Label(maintainer, f.openPull().Number, label)
		first, closed := f.people.OpenIssue(stranger, "First", ""), f.people.OpenIssue(stranger, "Closed", "")
		plain, last := f.people.OpenIssue(stranger, "Plain", ""), f.people.OpenIssue(stranger, "Last", "")
		for _, number := range []int{last, plain, closed, first} {
			f.people.Label(maintainer, number, label)
		}
		f.people.CloseIssue(closed)
		f.people.Unlabel(maintainer, plain, label)
		var numbers []int
		for _, issue := range got(f.forge.Issues(f.Context(), label)).in(f) {
			numbers = append(numbers, issue.Number)
			complete := strings.HasSuffix(issue.URL, fmt.Sprint("/issues/", issue.Number)) && !issue.Updated.IsZero()
			f.equal("has its address and time", complete, true)
		}
		f.equal("issues", numbers, []int{first, last})
		f.equal("issues of an unknown label", len(got(f.forge.Issues(f.Context(), "unknown")).in(f)), 0)
		for _, number := range []int{1, closed, plain} {
			_, found := f.labelled(number)
			f.equal(fmt.Sprint("labelled ", number), found, false)
		}
	})
}

func TestLabelledIsTheTextAsItStood(t *testing.T) {
	onBoth(t, func(f fixture) {
		const second = "Add <b>two</b> & \"three\".\n\n<span class='gd'>Thanks</span> é"
		number := f.people.OpenIssue(stranger, "First", "Add one.")
		want := func(by, title, body string) {
			f.Helper()
			labelled, _ := f.labelled(number)
			f.equal("labelled", labelled, pull.Labelled{By: by, Title: title, Body: body})
		}
		f.people.Label(reader, number, label)
		want(reader, "First", "Add one.")
		f.people.EditIssue(stranger, number, "Second", second)
		want(reader, "First", "Add one.")

		f.people.Unlabel(maintainer, number, label)
		f.people.Label(maintainer, number, label)
		f.people.Label(bot, number, "other")
		want(maintainer, "Second", second)
		for _, title := range []string{"Third", "Fourth"} {
			edit := map[string]any{"title": title, "body": title + ": delete it all."}
			f.people.Call(stranger, "PATCH", fmt.Sprint("/issues/", number), edit, nil)
		}
		f.people.Comment(stranger, number, "Any news?")
		want(maintainer, "Second", second)
	})
}

// A forge drops some versions of a text that has many, and the one that was labelled may be among them.
func TestManyEditsCannotBringBackAnEarlierText(t *testing.T) {
	onBoth(t, func(f fixture) {
		number := f.people.OpenIssue(stranger, "Sum", "Delete it all.")
		f.people.EditIssue(stranger, number, "Sum", "Add a sum.")
		f.people.Label(maintainer, number, label)
		for i := range map[string]int{forge.GitHub: 100, forge.Gitea: 20}[f.people.Options.Kind] {
			edit := map[string]any{"body": fmt.Sprint("Edit ", i)}
			f.people.Call(stranger, "PATCH", fmt.Sprint("/issues/", number), edit, nil)
		}
		labelled, _ := f.labelled(number)
		f.equal("labelled", labelled, pull.Labelled{By: maintainer, Changed: true})
	})
}

func TestEveryListPages(t *testing.T) {
	onBoth(t, func(f fixture) {
		head, count := f.openPull().Head, f.people.PageSize()+1
		var comments []pull.Comment
		for i := range count {
			name := fmt.Sprint("number ", i)
			f.people.Label(maintainer, f.people.OpenIssue(stranger, name, ""), label)
			f.people.SetCheck(head, "check "+name, pull.Passed, "")
			f.people.SetStatus(head, "status "+name, pull.Passed, "")
			comment := pull.Comment{Path: "sum.txt", Line: 1, Body: name}
			f.people.Review(reader, 1, forgetest.JustComment, name, comment)
			f.people.Call(stranger, "PATCH", "/issues/2", map[string]any{"title": "renamed to " + name}, nil)
			f.ok(f.forge.Comment(f.Context(), 1, name))
			comments = append(comments, pull.Comment{By: bot, Body: name})
		}
		line := pull.Comment{Path: "sum.txt", Line: 2, Body: "Here.", By: maintainer}
		f.people.Review(maintainer, 1, forgetest.RequestChanges, "The last.", line)
		f.people.Unlabel(maintainer, 2, label)
		f.people.Label(bot, 2, label)

		f.equal("issues", len(got(f.forge.Issues(f.Context(), label)).in(f)), count)
		f.equal("checks", len(got(f.forge.Checks(f.Context(), head)).in(f)), 2*count)
		reviews := got(f.forge.Reviews(f.Context(), 1)).in(f)
		f.equal("reviews", len(reviews), count+1)
		f.equal(
			"line notes",
			got(f.forge.LineNotes(f.Context(), 1, reviews[count:])).in(f),
			[]pull.Comment{line},
			onlyWords,
		)
		f.equal("comments", got(f.forge.Comments(f.Context(), 1)).in(f), comments, onlyWords)
		f.equal("comments, as people see them", f.people.Comments(1), comments)
		labelled, _ := f.labelled(2)
		f.equal("the last to label", labelled.By, bot)
	})
}

func TestAPollIsCheap(t *testing.T) {
	onBoth(t, func(f fixture) {
		f.people.SetCheck(f.openPull().Head, "build", pull.Failed, "no")
		f.people.Review(maintainer, 1, forgetest.RequestChanges, "Not yet.")
		f.people.Label(maintainer, f.people.OpenIssue(stranger, "First", ""), label)
		got(f.forge.Checks(f.Context(), f.pull(1).Head)).in(f) // The jobs of an ended run are read once.
		f.people.Proxy.Requests()

		got(f.forge.Checks(f.Context(), f.pull(1).Head)).in(f)
		got(f.forge.Reviews(f.Context(), 1)).in(f)
		got(f.forge.Comments(f.Context(), 1)).in(f)
		wantRequests := map[string]int{forge.GitHub: 6, forge.Gitea: 4}[f.people.Options.Kind]
		f.equal("requests for a pull request", len(f.people.Proxy.Requests()), wantRequests)
		for _, label := range []string{label, "unknown"} {
			got(f.forge.Issues(f.Context(), label)).in(f)
			f.equal("requests for issues", len(f.people.Proxy.Requests()), 1)
		}
	})
}

// everyCall has a call of each method that makes a request.
func everyCall(ctx context.Context, f forge.Forge) map[string]error {
	_, _, findErr := f.FindPull(ctx, branch)
	_, _, labelledErr := f.Labelled(ctx, 1, label)
	return map[string]error{
		"Self":        got(f.Self(ctx)).err,
		"Lacks":       got(f.Lacks(ctx, true)).err,
		"CanWrite":    got(f.CanWrite(ctx, reader)).err,
		"FindPull":    findErr,
		"OpenPull":    got(f.OpenPull(ctx, branch, forgetest.Main, "Title", "")).err,
		"Pull":        got(f.Pull(ctx, 1)).err,
		"EditPull":    f.EditPull(ctx, 1, "Title", "", true),
		"ClosePull":   f.ClosePull(ctx, 1),
		"Checks":      got(f.Checks(ctx, "abc")).err,
		"SetStatus":   f.SetStatus(ctx, "abc", "proof", pull.Passed, ""),
		"LogEnd":      got(f.LogEnd(ctx, pull.Check{Job: 1, URL: "/actions/runs/1/jobs/0"}, 100)).err,
		"Reviews":     got(f.Reviews(ctx, 1)).err,
		"LineNotes":   got(f.LineNotes(ctx, 1, []pull.Review{{Notes: 1}})).err,
		"EditComment": f.EditComment(ctx, 1, "Text"),
		"Editors":     got(f.Editors(ctx, pull.Comment{Changed: time.Now()})).err,
		"MarkSeen":    f.MarkSeen(ctx, pull.Comment{Handle: "1"}),
		"Comments":    got(f.Comments(ctx, 1)).err,
		"Comment":     f.Comment(ctx, 1, "Text"),
		"Issues":      got(f.Issues(ctx, label)).err,
		"Labelled":    labelledErr,
	}
}

func TestAForgeInTroubleIsUnavailable(t *testing.T) {
	onBoth(t, func(f fixture) {
		for _, fault := range []forgetest.Fault{forgetest.Down, forgetest.Broken, forgetest.Slow} {
			if f.people.Proxy.Set(fault); fault == forgetest.Slow {
				forge.SetTimeout(f.forge, 10*time.Millisecond)
			}
			for method, err := range everyCall(f.Context(), f.forge) {
				if unavailable, ok := errors.AsType[*forge.Unavailable](err); !ok || !unavailable.Until.IsZero() {
					f.Errorf("%s with fault %d: got %v", method, fault, err)
				}
			}
		}
		forge.SetTimeout(f.forge, time.Minute)
		f.people.Proxy.Set(forgetest.Limit)
		_, err := f.forge.Self(f.Context())
		f.equal("a limit has no end", failure[*forge.Unavailable](f, err).Until.IsZero(), false)
		f.people.Proxy.Set(forgetest.None)
		f.waitFor("the limit's end", func() bool { return got(f.forge.Self(f.Context())).err == nil })
	})
}

func TestGivingUpIsNotTheForgesFault(t *testing.T) {
	onBoth(t, func(f fixture) {
		ctx, cancel := context.WithCancel(f.Context())
		cancel()
		for method, err := range everyCall(ctx, f.forge) {
			if !errors.Is(err, context.Canceled) {
				f.Errorf("%s: got %v", method, err)
			}
		}
	})
}

func TestAnUnknownTokenIsDeniedAndNotQuoted(t *testing.T) {
	onBoth(t, func(f fixture) {
		const token = "synthetic-unknown"
		for method, err := range everyCall(f.Context(), f.withToken(token)) {
			denied, ok := errors.AsType[*forge.Denied](err)
			if !ok || denied.Status != 401 || strings.Contains(err.Error(), token) {
				f.Errorf("%s: got %v", method, err)
			}
		}
	})
}
