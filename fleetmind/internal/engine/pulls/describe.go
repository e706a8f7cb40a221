package pulls

import (
	"context"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/pull"
)

// describe keeps the pull request's text in step with the plan, and takes it out of draft when the plan is done.
func (v *visit) describe(ctx context.Context) error {
	digest := pull.Digest(&v.View)
	if digest == v.Pull.Text {
		return nil
	}
	done := !v.Open()
	// A person may have edited it since this visit began.
	current, err := v.forge.Pull(ctx, v.Pull.Number)
	if err != nil {
		return err
	}
	description := pull.Describe(&v.View, current.Body)
	if err := v.forge.EditPull(ctx, v.Pull.Number, current.Title, description, done); err != nil {
		return err
	}
	switch {
	case done:
		err = v.tell(ctx, "ready "+digest, "its pull request is ready for you.")
	case v.Pull.Told == "":
		err = v.tell(ctx, "draft", "its pull request is open, as a draft.")
	}
	if err != nil {
		return err
	}
	return v.note(ctx, func(p *plan.Pull) { p.Text = digest })
}
