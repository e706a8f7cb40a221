package notice

import (
	"fmt"
	"strings"

	"github.com/clawcrew/clawcrew/core/runtimes"
)

// Unfit says why an agent is not woken, and what mends that.
func Unfit(agentID string, cause runtimes.Cause) string {
	remedy := strings.ReplaceAll(cause.Remedy(), runtimes.AgentPlaceholder, agentID)
	return fmt.Sprintf("Agent %s cannot take this task. %s The task then goes on by itself.", agentID, remedy)
}
