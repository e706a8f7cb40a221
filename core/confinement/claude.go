package confinement

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
)

// claudesHarmless are Claude Code's tools that keep its own notes, or watch what it has started.
var claudesHarmless = strings.Fields(
	"todo_write task_create task_get task_list task_update task_output task_stop ask_user_question",
)

// claudes judges the tools that only Claude Code has, or whose parameters differ there. It runs them itself, with the user's access.
func (g *Guard) claudes(tool string, params Params) (changes Params, known bool, err error) {
	switch tool {
	case "exec":
		if g.Shell == nil {
			return nil, true, errNoShell
		}
		return Params{"command": Quote(append(slices.Clone(g.Shell), text(params, "command"))...)}, true, nil
	case "glob", "grep":
		pattern := text(params, map[string]string{"glob": "pattern", "grep": "glob"}[tool])
		if filepath.IsAbs(pattern) || strings.HasPrefix(pattern, "~") || strings.Contains(pattern, "..") {
			return nil, true, errors.New("a glob must stay below its path; name the folder in path")
		}
		path, err := g.resolve(text(params, "path"), false)
		return Params{"path": path}, true, err
	case "notebook_edit":
		path, err := g.resolve(text(params, "notebook_path"), true)
		return Params{"notebook_path": path}, true, err
	case "sessions_spawn", "spawn_agent":
		return nil, true, errors.New("use your own Agent tool for a subagent")
	case "agent", "task":
		if given(params, "isolation") || given(params, "cwd") {
			return nil, true, errors.New(
				"a subagent works as you do, in this task's folder; leave out isolation and cwd",
			)
		}
		return nil, true, nil
	}
	return nil, slices.Contains(claudesHarmless, tool), nil
}
