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
	const format = "Agent %s cannot take this task, which has a limit in money. %s\nThe task then goes on by itself."
	return fmt.Sprintf(format, agentID, AskForPrice(model))
}

// AskForPrice gives the command that sets a model's price.
func AskForPrice(model string) string {
	provider, id, _ := strings.Cut(model, "/")
	entry := fmt.Sprintf(`[{"id":%q,"name":%[1]q,"cost":{"input":IN,"output":OUT}}]`, id)
	quoted := "'" + strings.ReplaceAll(entry, "'", `'\''`) + "'"
	const format = "The host knows no price for %s. " +
		"Run this, with the dollars for a million tokens in place of IN and OUT:\n" +
		"`openclaw config set models.providers.%s.models %s --strict-json --merge`"
	return fmt.Sprintf(format, model, provider, quoted)
}
