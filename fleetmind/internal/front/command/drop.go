package command

import (
	"github.com/clawcrew/clawcrew/core/task"
)

const dropHelp = "Give up the tasks of a plan that wait to be started."

var dropPlan = Command{
	Subject:    Plan,
	Help:       dropHelp,
	Note:       reason,
	OfProposal: true,
	Chat:       &InChat{Verb: "drop", Usage: "drop PLAN"},
	CLI:        &InCLI{Name: "drop", JSON: true, By: true},
	Board: &OnBoard{Action: "drop", Offer: func(p Page) *Form {
		if !hasProposal(p.Plan) {
			return nil
		}
		return &Form{Label: "Drop", Text: dropHelp, Confirm: "Drop the plan"}
	}},
	Run: steer(task.Drop),
}
