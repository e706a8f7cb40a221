package plan

import (
	"fmt"

	"github.com/clawcrew/clawcrew/core/houserules"
	"github.com/clawcrew/clawcrew/core/roster"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// Remember returns the draft of the task that adds a house rule to a project. A person's rule has their approval.
// A PM may only propose one, and nobody else may do either.
func Remember(team roster.Team, by task.Actor, project, words string) (task.Draft, error) {
	action := task.Remember
	if by.Agent {
		action = task.Create
	}
	if _, err := by.Admit(action, true); err != nil {
		return task.Draft{}, err
	}
	if team.Projects[project].Repo == "" {
		const format = "%q is no project with a repository, where its rules would be kept; those that have one are: %q"
		return task.Draft{}, task.Refuse(task.BadInput, format, text.Line(project, 100), team.ProjectsWithRepo())
	}
	words, err := houserules.Clean(words)
	if err != nil {
		return task.Draft{}, task.Refuse(task.BadInput, "%v", err)
	}
	rule := &task.HouseRule{Words: words}
	if !by.Agent {
		rule.ApprovedBy = by.Name
	}
	return task.Draft{
		Project:          project,
		DelegatedBy:      by.Name,
		Git:              &task.GitWork{Rule: rule},
		Title:            "Add a rule: " + text.Line(words, 55),
		Description:      "Add this line to the repository's rules for agents:\n" + words,
		DefinitionOfDone: "The file has the rule, and the checks pass.",
	}, nil
}

// CheckRuleIsNew refuses a rule that one of a project's open tasks is adding. A person need not wait for a proposal.
func CheckRuleIsNew(rule *task.HouseRule, open []task.Task) error {
	for i := range open {
		other := open[i].HouseRule()
		if other == nil || !houserules.Same(other.Words, rule.Words) {
			continue
		}
		if rule.ApprovedBy == "" || other.ApprovedBy != "" {
			return task.Refuse(task.WrongStatus, "task %s is adding that rule already", open[i].ID)
		}
	}
	return nil
}

// Remembering says what will become of the new task of a rule.
func Remembering(t *task.Task) string {
	rule := t.HouseRule()
	said := fmt.Sprintf("Task %s adds this rule to %s:\n%s\n", t.ID, t.Project, text.Quote(rule.Words, len(rule.Words)))
	if rule.ApprovedBy == "" {
		said += "It waits for a person's sign-off, which they are asked for once the checks pass. "
	}
	switch {
	case t.Branch != "":
		said += "It opens a pull request, and the rule holds once that is merged."
	case rule.ApprovedBy == "":
		said += "The rule holds only after that."
	default:
		said += "It lands once the checks pass, and the rule holds from then on."
	}
	if _, routed := t.Route(); !routed {
		said += " No chat will be told, so look with /fleetmind show " + t.ID
	}
	return said
}
