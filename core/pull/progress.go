package pull

import (
	"fmt"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// Progress returns our one comment on a plan's issue: the plan, how each task stands, and the pull request.
// Anyone can read it, so it says that a task waits for a person, and leaves the reason to the chat.
func Progress(v *plan.View, now time.Time) string {
	const fewTasks = 12
	var lines []string
	for i := range v.Tasks {
		t := v.Tasks[i].ForForge()
		line := fmt.Sprintf("%d. %s: %s", i+1, Markdown(t.Headline(100)), standing(t, now))
		if t.Unstarted() && t.From(task.FromIssue) && len(v.Tasks) <= fewTasks {
			line += "\n   - Done when: " + Markdown(text.Line(t.DefinitionOfDone, 400))
		}
		lines = append(lines, line)
	}
	heading := fmt.Sprintf("**The plan for this, %s, is %s.**", v.ID, stageOf(v))
	parts := []string{heading, strings.Join(lines, "\n")}
	if v.Stage() == plan.Proposed && !v.Begun() {
		parts = append(parts, "Someone with write access can start it with the comment `"+command+" start`, "+
			"or drop it by taking the label off.")
	}
	if v.Pull != nil {
		parts = append(parts, fmt.Sprintf("The work is in pull request #%d: %s", v.Pull.Number, v.Pull.URL))
	}
	if v.Pull != nil && !v.PullEnded() {
		parts = append(parts, "To ask for a change, review it, or start a comment there with `"+command+"`.")
	}
	return strings.Join(parts, "\n\n")
}

func stageOf(v *plan.View) string {
	if v.Stage() == plan.InPull {
		return "ready for review"
	}
	return string(v.Stage())
}

// standing says where a task stands, and whether it waits for a person.
func standing(t *task.Task, now time.Time) string {
	need := t.View(now).Need
	switch {
	case t.Unstarted():
		return "waits for Start"
	case need == task.NeedsSignoff:
		return "**waits for a person** to sign it off in the team's chat"
	case need == task.NeedsAnswer:
		return "**waits for a person** to answer its worker in the team's chat"
	case need == task.NeedsBudget:
		return "**waits for a person** to raise a budget"
	case need != "":
		return "**waits for a person**, who has been told why in the team's chat"
	case t.Landed() != "":
		return "done" // "Merged" would be taken for the pull request's state.
	case t.Waiting():
		return "waits for another task"
	}
	return string(t.Stage())
}
