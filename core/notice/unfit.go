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

// Unpriced says that an agent is not woken for lack of its model's price, and gives the command that sets one.
func Unpriced(agentID, model string) string {
	provider, id, _ := strings.Cut(model, "/")
	entry := fmt.Sprintf(`[{"id":%q,"name":%[1]q,"cost":{"input":IN,"output":OUT}}]`, id)
	quoted := "'" + strings.ReplaceAll(entry, "'", `'\''`) + "'"
	const format = "Agent %s cannot take this task. It has a limit in money, and the host knows no price for %s. " +
		"Run this, with the dollars for a million tokens in place of IN and OUT:\n" +
		"`openclaw config set models.providers.%s.models %s --strict-json --merge`\n" +
		"The task then goes on by itself. For limits in tokens, run `openclaw fleetmind setup` again."
	return fmt.Sprintf(format, agentID, model, provider, quoted)
}
