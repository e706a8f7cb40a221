package notice

import (
	"fmt"
	"github.com/clawcrew/clawcrew/core/runtimes"
	"strings"
)

// Unfit says why an agent is not woken, and what mends that. cause is a runtimes.Cause, as a hold stores it.
func Unfit(agentID, cause string) string {
	remedy := strings.ReplaceAll(runtimes.Cause(cause).Remedy(), runtimes.AgentPlaceholder, agentID)
	return fmt.Sprintf("Agent %s cannot take this task. %s The task then goes on by itself.", agentID, remedy)
}
