package command

import (
	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
)

const abandonHelp = "Give up each task of a plan that has not ended. This is final."

var abandonPlan = Command{
	Subject: Plan,
	Help:    abandonHelp,
	Note:    reason,
	Chat:    &InChat{Verb: "abandon"},
	CLI:     &InCLI{Name: "abandon", JSON: true, By: true},
	Board: &OnBoard{Action: "abandon", Offer: func(p Page) *Form {
		if p.Plan.Stage() == plan.Proposed {
			return nil // Drop does the same.
		}
		if _, err := p.Plan.ToAbandon(p.By, p.Env.Ledger.Team); err != nil {
			return nil
		}
		return &Form{Label: "Abandon", Text: abandonHelp, Confirm: "Abandon the plan"}
	}},
	Run: steer(task.Abandon),
}
