package forgetest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/pull"
)

func pullPath(number int) string { return fmt.Sprint("/pulls/", number) }

// Pull is a pull request as a person sees it. Its Conflicts is not set.
type Pull struct {
	pull.Request
	By, Branch, Base string
}

// Pulls returns every pull request, oldest first. On Gitea, the title of a draft starts with "WIP: ".
func (r *Repo) Pulls() (pulls []Pull) {
	type branch struct{ Label, SHA string }
	type listed struct {
		Number             int
		URL                string `json:"html_url"`
		Title, Body, State string
		Draft              bool
		User               struct{ Login string }
		Head, Base         branch
		MergedAt           *time.Time `json:"merged_at"`
		MergeCommit        string     `json:"merge_commit_sha"`
	}
	name := func(b branch) string { return b.Label[strings.Index(b.Label, ":")+1:] }
	for _, p := range list[listed](r, "/pulls?state=all&") {
		request := pull.Request{
			Number: p.Number,
			URL:    p.URL,
			Title:  p.Title,
			Body:   p.Body,
			Head:   p.Head.SHA,
			Draft:  p.Draft,
			Closed: p.State == "closed",
		}
		if p.MergedAt != nil {
			request.Merged = true
			request.MergeCommit = p.MergeCommit
		}
		pulls = append(pulls, Pull{Request: request, By: p.User.Login, Branch: name(p.Head), Base: name(p.Base)})
	}
	slices.SortFunc(pulls, func(a, b Pull) int { return cmp.Compare(a.Number, b.Number) })
	return pulls
}

// OpenPullFromFork has Stranger fork the repository, and open a pull request from the fork's copy of a branch.
func (r *Repo) OpenPullFromFork(branch string) int {
	if r.Gitea != nil {
		r.Call(Stranger, http.MethodPost, "/forks", object{}, nil)
	}
	var opened struct{ Number int }
	wanted := object{"title": "From a fork", "head": Stranger + ":" + branch, "base": Main}
	r.Call(Stranger, http.MethodPost, "/pulls", wanted, &opened)
	return opened.Number
}

// ClosePull closes a pull request as Maintainer, without merging it.
func (r *Repo) ClosePull(number int) {
	r.Call(Maintainer, http.MethodPatch, pullPath(number), object{"state": "closed"}, nil)
}

// Method is a way to merge.
type Method string

// The methods.
const (
	MergeCommit Method = "merge"
	Squash      Method = "squash"
	Rebase      Method = "rebase"
)

// Merge merges a pull request that is not a draft, as Maintainer. It leaves the branch.
func (r *Repo) Merge(number int, method Method) {
	verb := either(r, http.MethodPut, http.MethodPost)
	request := object{either(r, "merge_method", "do"): method}
	deadline := time.Now().Add(time.Minute)
	for {
		err := r.try(Maintainer, verb, pullPath(number)+"/merge", request, nil)
		// Gitea says so until it has tried the merge itself, with the same status as for a conflict.
		tooEarly := err != nil && strings.Contains(err.Error(), "try again later")
		if !tooEarly || time.Now().After(deadline) {
			r.check(err)
			return
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// Verdict is what a review says.
type Verdict int

// The verdicts.
const (
	RequestChanges Verdict = iota
	Approve
	JustComment
	// Unsent leaves the review pending.
	Unsent
)

// Review reviews the head of a pull request, and returns the review's ID. It ignores the By of the comments.
func (r *Repo) Review(user string, number int, verdict Verdict, body string, comments ...pull.Comment) int64 {
	events := map[Verdict]string{
		RequestChanges: "REQUEST_CHANGES",
		Approve:        either(r, "APPROVE", "APPROVED"),
		JustComment:    "COMMENT",
		Unsent:         either(r, "", "PENDING"),
	}
	lines := []object{}
	for _, c := range comments {
		lines = append(lines, object{"path": c.Path, "body": c.Body, either(r, "line", "new_position"): c.Line})
	}
	var review struct{ ID int64 }
	wanted := object{"event": events[verdict], "body": body, "comments": lines}
	r.Call(user, http.MethodPost, pullPath(number)+"/reviews", wanted, &review)
	return review.ID
}

// Dismiss dismisses a review as Maintainer.
func (r *Repo) Dismiss(number int, review int64) {
	verb := either(r, http.MethodPut, http.MethodPost)
	path := fmt.Sprintf("%s/reviews/%d/dismissals", pullPath(number), review)
	r.Call(Maintainer, verb, path, object{"message": "It no longer applies."}, nil)
}
