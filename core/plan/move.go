package plan

import (
	"github.com/clawcrew/clawcrew/core/task"
)

// Move asks for a plan to be started, dropped or abandoned.
type Move struct {
	Action task.Action
	// Seen is the digest of the proposal that the person decided on. If it is set, any other proposal is refused.
	Seen string
	// Version, if set, refuses the move unless it is the plan's DecisionVersion.
	Version string
	Reason  string
}
