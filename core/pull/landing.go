package pull

import (
	"fmt"
	"strings"

	"github.com/clawcrew/clawcrew/core/network"
	"github.com/clawcrew/clawcrew/core/task"
)

// StatusName names the commit status that carries our proof.
const StatusName = "clawcrew/proof"

// Status returns the description of that commit status, for a task that has landed.
func Status(t *task.Task) string {
	proof := t.Change.Proof
	switch {
	case len(proof.Commands) == 0:
		return "The project has no checks, so none ran."
	case proof.Tests == nil:
		return "The checks pass, on a clean copy."
	}
	return network.Concealer(t.HostNames())(proof.Tests.String())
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
