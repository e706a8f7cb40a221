package github

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
)

// pullRequest is what a pull request has beyond an issue.
type pullRequest struct {
	// headOwner is not the repository's owner if the branch is in a fork. A fork has the same branches as the repository.
	headOwner, head, base  string
	headCommit, baseCommit string
	draft                  bool
	// asked is true once somebody has asked whether these commits can be merged, and tried once that is known.
	asked, tried bool
	// mergeCommit is the trial's until the merge, and empty for a conflict.
	mergeCommit           string
	mergedAt              *time.Time
	reviews, lineComments []*comment
}

// followBranches brings the open pull requests up to date with what was pushed. One whose branch is gone is closed.
func (s *Server) followBranches() error {
	tips, err := s.branches()
	if err != nil {
		return err
	}
	for _, i := range s.issues {
		p := i.pull
		if p == nil || i.closed {
			continue
		}
		head, base := tips[p.head], tips[p.base]
		if head == "" || base == "" {
			i.closed = true
			continue
		}
		if head == p.headCommit && base == p.baseCommit {
			continue
		}
		p.headCommit, p.baseCommit = head, base
		p.asked, p.tried = false, false
		if _, err := git(s.Remote, "update-ref", fmt.Sprintf("refs/pull/%d/head", i.number), head); err != nil {
			return err
		}
	}
	return nil
}

// listedPull is a pull request as a list shows it, without "merged" and "mergeable".
func (s *Server) listedPull(i *issue) object {
	p := i.pull
	shown := s.showIssue(i)
	delete(shown, "pull_request")
	shown["draft"] = p.draft
	shown["merged_at"] = p.mergedAt
	shown["merge_commit_sha"] = p.mergeCommit
	shown["head"] = s.showBranch(p.headOwner, p.head, p.headCommit)
	shown["base"] = s.showBranch(s.owner, p.base, p.baseCommit)
	return shown
}

func (s *Server) showBranch(owner, name, commit string) object {
	repository := repositoryID
	if owner != s.owner {
		repository = forkID
	}
	return object{"label": owner + ":" + name, "ref": name, "sha": commit, "repo": object{"id": repository}}
}

func (s *Server) showPull(i *issue) object {
	shown := s.listedPull(i)
	shown["merged"] = i.pull.mergedAt != nil
	shown["mergeable"] = nil
	if i.pull.tried && !i.closed {
		shown["mergeable"] = i.pull.mergeCommit != ""
	}
	return shown
}

func (s *Server) listPulls(c *call) (int, any) {
	var found []object
	head := c.FormValue("head")
	// GitHub ignores a filter that does not name the branch's owner.
	filtered := strings.Contains(head, ":")
	for _, i := range s.issues {
		if i.pull == nil || !i.matches(c) {
			continue
		}
		if !filtered || head == i.pull.headOwner+":"+i.pull.head {
			found = append(found, s.listedPull(i))
		}
	}
	return http.StatusOK, page(c, inOrder(c, found))
}

func (s *Server) createPull(c *call) (int, any) {
	in := input[struct {
		Title, Body, Head, Base string
		Draft                   bool
	}](c)
	p := &pullRequest{headOwner: s.owner, head: in.Head, base: in.Base, draft: in.Draft}
	if owner, branch, ok := strings.Cut(in.Head, ":"); ok {
		p.headOwner, p.head = owner, branch
	}
	isSame := func(i *issue) bool {
		if i.pull == nil || i.closed {
			return false
		}
		return i.pull.headOwner == p.headOwner && i.pull.head == p.head && i.pull.base == p.base
	}
	ahead, err := git(s.Remote, "rev-list", "refs/heads/"+p.base+"..refs/heads/"+p.head)
	switch {
	case err != nil || in.Title == "" || len([]rune(in.Title)) > maxTitle:
		return invalid("title, head or base is invalid")
	case p.draft && s.noDrafts:
		return invalid("Draft pull requests are not supported in this repository.")
	case slices.ContainsFunc(s.issues, isSame):
		return invalid(fmt.Sprintf("A pull request already exists for %s:%s.", p.headOwner, p.head))
	case ahead == "":
		return invalid(fmt.Sprintf("No commits between %s and %s", p.base, p.head))
	}
	i := s.addIssue(c, in.Title, in.Body)
	i.pull = p
	if err := s.followBranches(); err != nil {
		return failure(http.StatusInternalServerError, err.Error())
	}
	return http.StatusCreated, s.showPull(i)
}

// getPull answers "mergeable": null the first time after a push, as GitHub does while it tries the merge.
func (s *Server) getPull(c *call) (int, any) {
	p := c.issue.pull
	if p.asked && !p.tried && !c.issue.closed {
		p.mergeCommit = s.tryMerge(p.baseCommit, p.headCommit)
		p.tried = true
	}
	p.asked = true
	return http.StatusOK, s.showPull(c.issue)
}

func (s *Server) editPull(c *call) (int, any) {
	body, err := io.ReadAll(c.Body)
	if err != nil {
		return invalid("the body is cut short")
	}
	c.Body = io.NopCloser(bytes.NewReader(body))
	in := input[struct{ Base, State string }](c)
	p := c.issue.pull
	switch {
	case in.State == "open" && p.mergedAt != nil:
		return invalid("state cannot be changed. The pull request has been merged.")
	case in.Base != "" && c.issue.closed:
		return invalid("Cannot change the base branch of a closed pull request.")
	case in.Base != "" && s.commitOf("refs/heads/"+in.Base) == "":
		return invalid("Proposed base branch was not found")
	}
	c.Body = io.NopCloser(bytes.NewReader(body))
	if status, answer := s.editIssue(c); status != http.StatusOK {
		return status, answer
	}
	p.base = cmp.Or(in.Base, p.base)
	if err := s.followBranches(); err != nil {
		return failure(http.StatusInternalServerError, err.Error())
	}
	return http.StatusOK, s.showPull(c.issue)
}

var closingKeyword = regexp.MustCompile(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#(\d+)`)

// closeNamedIssues closes each issue that a text names after a closing keyword.
func (s *Server) closeNamedIssues(text string) {
	for _, match := range closingKeyword.FindAllStringSubmatch(text, -1) {
		if named := s.issueNumbered(match[1]); named != nil {
			named.closed = true
		}
	}
}

func (s *Server) mergePull(c *call) (int, any) {
	i, p := c.issue, c.issue.pull
	if i.closed || p.draft {
		return failure(http.StatusMethodNotAllowed, "Pull Request is not mergeable")
	}
	in := input[struct {
		Method string `json:"merge_method"`
	}](c)
	commit, err := s.merge(p, cmp.Or(in.Method, "merge"), fmt.Sprintf("%s (#%d)", i.title, i.number))
	if err != nil {
		return failure(http.StatusMethodNotAllowed, "Pull Request is not mergeable: "+err.Error())
	}
	i.closed = true
	p.mergeCommit = commit
	p.mergedAt = new(now())
	messages, err := git(s.Remote, "log", "--format=%B", p.baseCommit+".."+p.headCommit)
	if err != nil {
		return failure(http.StatusInternalServerError, err.Error())
	}
	if p.base == defaultBranch {
		s.closeNamedIssues(i.title + "\n" + i.body + "\n" + messages)
	}
	return http.StatusOK, object{"sha": commit, "merged": true}
}
