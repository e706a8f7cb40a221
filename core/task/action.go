package task

// Action is something done to a task.
type Action string

// The actions that someone asks for.
const (
	Create   Action = "create"
	Ack      Action = "ack"
	Ship     Action = "ship"
	Block    Action = "block"
	Signoff  Action = "signoff"
	Merge    Action = "merge"
	Unblock  Action = "unblock"
	Rework   Action = "rework"
	Reassign Action = "reassign"
	Abandon  Action = "abandon"
	Answer   Action = "answer"
	Review   Action = "review"
	Update   Action = "update"
	Allow    Action = "allow"
)

// The actions that only a person takes. Like Create, they have a permission and no Command, since none is a move on one
// task.
const (
	Pause    Action = "pause"    // stop or resume a gateway's runs
	Start    Action = "start"    // let a proposed plan begin
	Drop     Action = "drop"     // give up what a plan proposes
	Discuss  Action = "discuss"  // answer a proposal in words
	Undo     Action = "undo"     // take landed work off its branch
	Remember Action = "remember" // add a house rule
)

// What the service alone writes in a history.
const (
	Propose Action = "propose" // its plan is put to a person
	Release Action = "release" // the tasks that it waited for have finished
	Prove   Action = "prove"   // the checks, or another gate of ours, have passed
	Land    Action = "land"    // the work is on the branch
	News    Action = "note"    // something has happened to its plan's pull request or issue
	Stall   Action = "stall"   // something holds the task up
)
