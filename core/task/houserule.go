package task

import "time"

// HouseRule is a line that git adds to a repository's rules for agents. No worker ever has its task.
type HouseRule struct {
	Words string `json:"words"`
	// ApprovedBy is the person who gave the rule. One that an agent proposes has none, and waits for a sign-off.
	ApprovedBy string `json:"approvedBy,omitempty"`
}

// HouseRule returns the rule that the task adds, or nil.
func (w *RepoWork) HouseRule() *HouseRule {
	if w.Git == nil {
		return nil
	}
	return w.Git.Rule
}

// MadeRule ships the change that adds the task's rule to a file.
func MadeRule(c Content) Event {
	return event(func(t Task, op string, now time.Time) (Task, error) {
		summary := "Every agent in the project is to follow this rule:\n\n" + t.HouseRule().Words
		shipped, err := t.move(
			&Move{Action: Ship, Worker: t.Worker, Note: summary, Content: c, by: ServiceName},
			op,
			now,
		)
		if err != nil {
			return Task{}, err
		}
		shipped.editChange(func(c *Change) { c.ByGit = true })
		return shipped, nil
	})
}

// approveRule gives a rule's change, which has passed its gates, the approval of the person who gave the rule.
func (t *Task) approveRule() {
	rule := t.HouseRule()
	if rule != nil && t.Change.ByGit && t.Change.nextGate() == "" && t.Change.ApprovedBy == "" {
		t.editChange(func(c *Change) { c.ApprovedBy = rule.ApprovedBy })
	}
}

// DropRule abandons the task of a rule that cannot be added, and tells its conversation why.
func DropRule(why string) Event {
	return event(func(t Task, op string, now time.Time) (Task, error) {
		return t.move(
			&Move{Action: Abandon, Note: "The rule is not added: " + why, by: ServiceName, told: true},
			op,
			now,
		)
	}).If((*Task).takesMoves)
}
