package task

import "time"

var approves = permission{anywhere: []Role{AsApprover, AsOperator}, outsideRepo: []Role{AsReviewer, AsShell}}

var signoffCommand = Command{
	Action:     Signoff,
	Help:       "Sign off a shipped task. In a repository, that lands it.",
	ToolHelp:   "Sign off a shipped task, on a person's authority. For reviewers.",
	Label:      "Sign off",
	Past:       "signed off",
	permission: approves,
	do:         Task.approve,
}

var mergeCommand = Command{
	Action:     Merge,
	Help:       "Mark finished work as merged. This is final.",
	ToolHelp:   "Mark finished work as merged, which is final. For reviewers.",
	Label:      "Mark as merged",
	Past:       "merged",
	permission: approves,
	do:         Task.approve,
}

// approve makes a sign-off or a merge. In a repository only a landing merges, so both are a sign-off, which starts one.
func (t Task) approve(m *Move, op string, now time.Time) (Task, error) {
	if !t.InRepo {
		return t.move(m, op, now)
	}
	if t.Stage() == StageLanding {
		return t, nil
	}
	m.Action = Signoff
	if err := t.checkTransition(m); err != nil {
		return Task{}, err
	}
	if t.Stage() != StageSignoff {
		const format = "task %s is still %s; you will be told when it is ready to sign off"
		return Task{}, refuse(WrongStatus, format, t.ID, t.Stage())
	}
	return t.move(m, op, now)
}

func recordSignoff(t *Task, m *Move, _ string, at Stamp) {
	t.SignedOffAt = at
	t.setStatus(SignedOff)
	t.editChange(func(c *Change) { c.ApprovedBy = m.by })
}

func recordMerge(t *Task, _ *Move, _ string, at Stamp) { t.MergedAt = at }
