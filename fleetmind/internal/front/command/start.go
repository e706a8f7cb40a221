package command

import (
	"github.com/clawcrew/clawcrew/core/task"
)

var startPlan = Command{
	Subject:    Plan,
	Help:       "Start the tasks of a plan that wait for that.",
	OfProposal: true,
	Chat:       &InChat{Verb: "start", Usage: "start PLAN"},
	CLI:        &InCLI{Name: "start", JSON: true, By: true},
	Board: &OnBoard{Action: "start", Offer: func(p Page) *Form {
		if !hasProposal(p.Plan) {
			return nil
		}
		return &Form{Label: "Start"}
	}},
	Run: steer(task.Start),
}
