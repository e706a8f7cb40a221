package pull

import (
	"fmt"
	"strings"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// StatusName names the commit status that carries our proof.
const StatusName = "clawcrew/proof"

// Status returns that commit status, for a task of a plan that has landed. It fails from the commit that loses a test
// until the one that brings the test back, since people look only at the last commit's.
func Status(v *plan.View, t *task.Task) (state State, description string) {
	lost := lostAt(withoutHosts(v), t.ID)
	proof := t.Change.Proof
	switch {
	case lost.Count > 0 && len(lost.First) == 0:
		return Failed, text.Count(lost.Count, "lost test")
	case lost.Count > 0:
		return Failed, text.Count(lost.Count, "lost test") + ": " + lost.String()
	case len(proof.Commands) == 0:
		return Passed, "The project has no checks, so none ran."
	case proof.Tests == nil:
		return Passed, "The checks pass, on a clean copy."
	}
	return Passed, proof.Tests.String()
}

// Marker returns the hidden mark that ends a comment of ours. By the mark, we can find a comment that
// was made although the forge's reply was lost.
func Marker(id string) string { return "<!-- clawcrew " + id + " -->" }

// Reply answers the review that a task has landed for.
func Reply(t *task.Task) string {
	reply := fmt.Sprintf("The changes that were asked for are in %s.", t.Landed())
	if strings.TrimSpace(t.Summary) == "" {
		return reply
	}
	return reply + "\n\n" + Render(t.ForForge().Summary, 4000)
}
