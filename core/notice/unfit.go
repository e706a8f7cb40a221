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
	"other runtime": "It runs on ACP, or on another runtime that we cannot stop, count or confine. " +
		"Give it a model on the host's own runtime, Codex or Claude Code, and remove any agents.entries.AGENT.runtime.",
	"bare codex":  "It runs on Codex, which only our sandbox backend can confine. Run `openclaw fleetmind setup` again.",
	"bare claude": "It runs on Claude Code, where it would lack our tools, or we could not stop it. Run `openclaw fleetmind setup` again.",
	"unread claude": "It runs on Claude Code, whose records of what it spends we can no longer read. " +
		"Give it another model, or upgrade this plugin; then restart the gateway.",
	"mention": "A subagent's words for Claude Code had an @, after which that program would read any file. That turn was stopped.",
	"no price": "The task has a limit in money, and the host knows no price for the model. " +
		"Add its cost under models.providers, or use limits in tokens; `openclaw fleetmind doctor` names it.",
	"no model": "Its run names a model that the config does not allow. " +
		"Set allowModelOverride under plugins.entries.fleetmind-delegation.subagent, and add the model to allowedModels there.",
}

// Unfit says why an agent is not woken, given the cause's name.
func Unfit(agentID, cause string) string {
	return strings.ReplaceAll(
		"Agent AGENT cannot take this task. "+cmp.Or(unfit[cause], cause)+" The task then goes on by itself.",
		"AGENT",
		agentID,
	)
}
