package pulls

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/pull"
)

// link tells the plan's issue of the pull request.
func (v *visit) link(ctx context.Context) error {
	if v.Issue == nil || v.Pull.Linked {
		return nil
	}
	words := fmt.Sprintf("The work on this is in pull request #%d: %s", v.Pull.Number, v.Pull.URL)
	if err := v.commentOnce(ctx, v.Issue.Number, v.ID, words); err != nil {
		return err
	}
	return v.note(ctx, func(p *plan.Pull) { p.Linked = true })
}

// commentOnce comments on an issue or a pull request, unless a comment of ours there has the same id.
func (v *visit) commentOnce(ctx context.Context, number int, id, words string) error {
	self, err := v.forge.Self(ctx)
	if err != nil {
		return err
	}
	comments, err := v.forge.Comments(ctx, number)
	if err != nil {
		return err
	}
	marker := pull.Marker(id)
	isSame := func(c pull.Comment) bool { return c.By == self && strings.Contains(c.Body, marker) }
	if slices.ContainsFunc(comments, isSame) {
		return nil
	}
	return v.forge.Comment(ctx, number, words+"\n\n"+marker)
}
