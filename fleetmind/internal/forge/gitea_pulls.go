package forge

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"net/http"
	"regexp"
	"slices"

	"code.gitea.io/sdk/gitea"

	"github.com/clawcrew/clawcrew/core/pull"
)

// On Gitea, a draft is a pull request whose title starts with one of draftMarks.
var draftMarks = regexp.MustCompile(`(?i)^(?:\s*(?:WIP:|\[WIP\]))+\s*`)

func giteaTitle(title string, draft bool) string {
	title = clip(draftMarks.ReplaceAllString(title, ""), maxTitle)
	if draft {
		return "WIP: " + title
	}
	return title
}

// duplicateBody is the text of a pull request that we opened at the same moment as another gateway, and closed again.
const duplicateBody = "This is a duplicate. <!-- clawcrew: duplicate -->"

func giteaRequest(p *gitea.PullRequest) pull.Request {
	request := pull.Request{
		Number: int(p.Index), URL: p.HTMLURL, Title: draftMarks.ReplaceAllString(p.Title, ""), Body: p.Body,
		Draft: p.Draft, Closed: p.State == gitea.StateClosed, Merged: p.HasMerged,
	}
	if p.Head != nil {
		request.Head = p.Head.Sha
	}
	if p.Base != nil {
		request.Base = p.Base.Name
	}
	if p.HasMerged && p.MergedCommitID != nil {
		request.MergeCommit = *p.MergedCommitID
	}
	return request
}

// pullsFrom yields the pull requests from a branch of this repository, newest first. Gitea has no filter for that.
func (g *giteaForge) pullsFrom(
	ctx context.Context,
	branch string,
	state gitea.StateType,
) iter.Seq2[*gitea.PullRequest, error] {
	all := giteaList(func(page gitea.ListOptions) ([]*gitea.PullRequest, *gitea.Response, error) {
		options := gitea.ListPullRequestsOptions{ListOptions: page, State: state}
		return g.sdk(ctx).ListRepoPullRequests(g.owner, g.name, options)
	})
	return func(yield func(*gitea.PullRequest, error) bool) {
		for p, err := range all {
			if err == nil && !isFromBranch(p, branch) {
				continue
			}
			if !yield(p, err) {
				return
			}
		}
	}
}

// isFromBranch leaves out the pull requests from forks, and the duplicates that we have closed.
func isFromBranch(p *gitea.PullRequest, branch string) bool {
	if p == nil || p.Head == nil || p.Base == nil {
		return false
	}
	isFromFork := p.Head.RepoID != p.Base.RepoID
	// The head's name outlasts the branch, and its ref does not.
	return p.Head.Name == branch && !isFromFork && p.Body != duplicateBody
}

// firstOpen returns the open pull request from a branch that has the lowest number, or nil. An empty base is any.
func (g *giteaForge) firstOpen(ctx context.Context, branch, base string) (*gitea.PullRequest, error) {
	open, err := collect(g.pullsFrom(ctx, branch, gitea.StateOpen))
	if err != nil {
		return nil, err
	}
	open = slices.DeleteFunc(open, func(p *gitea.PullRequest) bool { return base != "" && p.Base.Name != base })
	if len(open) == 0 {
		return nil, nil
	}
	return slices.MinFunc(open, func(a, b *gitea.PullRequest) int { return cmp.Compare(a.Index, b.Index) }), nil
}

func (g *giteaForge) FindPull(ctx context.Context, branch string) (pull.Request, bool, error) {
	open, err := g.firstOpen(ctx, branch, "")
	if err != nil {
		return pull.Request{}, false, err
	}
	if open != nil {
		return giteaRequest(open), true, nil
	}
	for closed, err := range g.pullsFrom(ctx, branch, gitea.StateClosed) {
		if err != nil {
			return pull.Request{}, false, err
		}
		return giteaRequest(closed), true, nil
	}
	return pull.Request{}, false, nil
}

func (g *giteaForge) OpenPull(ctx context.Context, branch, base, title, body string) (pull.Request, error) {
	wanted := gitea.CreatePullRequestOption{Head: branch, Base: base, Title: giteaTitle(title, true), Body: body}
	opened, _, openErr := g.sdk(ctx).CreatePullRequest(g.owner, g.name, wanted)
	existsAlready := statusOf(openErr) == http.StatusConflict
	if openErr != nil && !existsAlready {
		return pull.Request{}, openErr
	}
	first, err := g.firstOpen(ctx, branch, base)
	switch {
	case err != nil:
		return pull.Request{}, err
	case existsAlready && first == nil:
		return pull.Request{}, openErr
	case existsAlready:
		return giteaRequest(first), nil
	case first == nil || first.Index == opened.Index:
		return giteaRequest(cmp.Or(first, opened)), nil
	}
	// Gitea refuses a second pull request, except when both come at once. Then the later one gives way.
	withdrawal := gitea.EditPullRequestOption{Body: new(duplicateBody), State: new(gitea.StateClosed)}
	return giteaRequest(first), g.edit(ctx, int(opened.Index), withdrawal)
}

func (g *giteaForge) Pull(ctx context.Context, number int) (pull.Request, error) {
	p, _, err := g.sdk(ctx).GetPullRequest(g.owner, g.name, int64(number))
	if err != nil {
		return pull.Request{}, err
	}
	if p.Head == nil || p.Base == nil {
		return pull.Request{}, errors.New("the forge's pull request has no branches")
	}
	request := giteaRequest(p)
	request.Conflicts = g.conflicts(p)
	return request, nil
}

func (g *giteaForge) EditPull(ctx context.Context, number int, title, body string, ready bool) error {
	draft := false
	if !ready {
		current, err := g.Pull(ctx, number)
		if err != nil {
			return err
		}
		draft = current.Draft
	}
	return g.edit(ctx, number, gitea.EditPullRequestOption{Title: giteaTitle(title, draft), Body: &body})
}

func (g *giteaForge) ClosePull(ctx context.Context, number int) error {
	current, err := g.Pull(ctx, number)
	if err != nil || current.Closed {
		return err
	}
	return g.edit(ctx, number, gitea.EditPullRequestOption{State: new(gitea.StateClosed)})
}

func (g *giteaForge) edit(ctx context.Context, number int, change gitea.EditPullRequestOption) error {
	_, _, err := g.sdk(ctx).EditPullRequest(g.owner, g.name, int64(number), change)
	return err
}
