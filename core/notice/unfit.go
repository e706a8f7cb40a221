package notice

import (
	"cmp"
	"strings"
)

// unfit has each way in which an agent cannot take a task, and what mends it.
var unfit = map[string]string{
	"closed sandbox": "Its sandbox does not let it write in the task's folder. Run `openclaw config set agents.entries.AGENT.sandbox.workspaceAccess rw`.",
	"remote sandbox": "Its sandbox is on another machine, from which no file comes back to the task's folder. " +
		"Run `openclaw config set agents.entries.AGENT.sandbox.mode off`; we then confine it ourselves.",
}

// Unfit says why an agent is not woken, given the cause's name.
func Unfit(agentID, cause string) string {
	return strings.ReplaceAll("Agent AGENT cannot take this task. "+cmp.Or(unfit[cause], cause)+" The task then goes on by itself.", "AGENT", agentID)
}
