package confinement

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Params are those of a tool call.
type Params = map[string]any

// Guard decides on the tool calls of a worker, a reviewer and their descendants.
type Guard struct {
	Policy
	AgentID string
	// Shell is the command that runs a line under the policy. Without one, no command runs.
	Shell []string
	// Sandboxed says that the host has the session in a sandbox, which then confines its commands and its files.
	Sandboxed bool
	// Claude says that the tools are Claude Code's own, to which the host's sandbox does nothing.
	Claude bool
	// Real returns where an absolute path leads, whether or not its last parts exist.
	Real func(path string) (string, error)
}

// harmless are the tools that act on nothing outside the task. What tool_call runs is judged by itself.
var harmless = strings.Fields(
	`tool_search tool_describe tool_call process sandbox_process sessions_yield subagents ask_user
	web_search web_fetch update_plan progress_card agent_presets_list workspace_search`,
)

// Call returns the parameters with which a call must be made in place of its own, or why it may not be. Any tool that it does not know is refused.
func (g *Guard) Call(tool string, params Params) (changes Params, err error) {
	if g.Claude {
		if changes, known, err := g.claudes(tool, params); known {
			return changes, err
		}
	}
	switch {
	case slices.Contains(harmless, tool), strings.HasPrefix(tool, "fleetmind_"):
		return nil, nil
	case tool == "exec", tool == "sandbox_exec":
		return g.exec(params)
	case tool == "sessions_spawn", tool == "spawn_agent":
		return nil, g.spawn(params)
	case !slices.Contains([]string{"read", "ls", "write", "edit", "apply_patch"}, tool):
		return nil, fmt.Errorf("the tool %s could act outside this task's folder, so you cannot use it here", tool)
	case g.Sandboxed:
		return nil, nil
	case tool == "apply_patch":
		return g.patch(params)
	}
	return g.files(params, tool == "write" || tool == "edit")
}

func text(params Params, name string) string {
	value, _ := params[name].(string)
	return value
}

// given reports whether a parameter has a value other than its usual ones.
func given(params Params, name string, usual ...any) bool {
	switch value := params[name].(type) {
	case nil:
		return false
	case string, bool:
		return value != "" && value != false && !slices.Contains(usual, value)
	}
	return true
}

var errNoShell = errors.New("commands are denied here; read the files")

func (g *Guard) exec(params Params) (Params, error) {
	here := map[bool]string{true: "sandbox", false: "gateway"}[g.Sandboxed]
	switch {
	case g.Shell == nil:
		return nil, errNoShell
	case given(params, "elevated") || given(params, "node") || given(params, "host", "auto", here):
		return nil, errors.New("a command runs only in this task's folder; leave out elevated, host and node")
	case g.Sandboxed:
		return Params{"host": here}, nil
	}
	workdir, err := g.resolve(text(params, "workdir"), false)
	if err != nil {
		return nil, err
	}
	// The host's own shell, which is not confined, would get the variables. So they are set inside.
	line := text(params, "command")
	env, _ := params["env"].(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(env)) {
		line = "export " + Quote(fmt.Sprint(name, "=", env[name])) + "\n" + line
	}
	return Params{
		"command": Quote(append(slices.Clone(g.Shell), line)...),
		"workdir": workdir,
		"env":     Params{},
		"host":    here,
	}, nil
}

func (g *Guard) spawn(params Params) error {
	if given(params, "runtime", "subagent") || given(params, "agentId", g.AgentID) || given(params, "cwd", g.Folder) ||
		given(params, "visible") || given(params, "worktree") || given(params, "thread") {
		return errors.New(
			"a subagent works as you do, in this task's folder; leave out agentId, cwd, runtime, thread, visible and worktree",
		)
	}
	return nil
}

// resolve returns the real path that a tool is to use. The host is given that, so it cannot read the name another way.
func (g *Guard) resolve(name string, write bool) (string, error) {
	path := filepath.Clean(name)
	if !filepath.IsAbs(path) {
		path = filepath.Join(g.Folder, path)
	}
	path, err := g.Real(path)
	if err == nil && !strings.HasPrefix(name, "~") && (WithinAny(path, g.Write) || !write && WithinAny(path, g.Read)) {
		return path, nil
	}
	return "", fmt.Errorf(
		"denied: %.200q is not yours to %s. Do not look for a way around that. If the task needs it, block the task and name the path",
		name,
		map[bool]string{true: "write", false: "read"}[write],
	)
}

func (g *Guard) files(params Params, write bool) (changes Params, err error) {
	changes = Params{}
	for _, name := range []string{"path", "file_path", "filePath", "file"} {
		if params[name] != nil && err == nil {
			changes[name], err = g.resolve(text(params, name), write)
		}
	}
	if len(changes) == 0 {
		changes["path"], err = g.resolve("", write)
	}
	return changes, err
}

var patchHeader = regexp.MustCompile(`(?mi)^([\s\pZ\x{FEFF}]*\*\*\* (?:(?:Add|Update|Delete) File|Move to):)(.*)$`)

func (g *Guard) patch(params Params) (changes Params, err error) {
	input := patchHeader.ReplaceAllStringFunc(
		strings.ReplaceAll(text(params, "input"), "\r\n", "\n"),
		func(line string) string {
			parts := patchHeader.FindStringSubmatch(line)
			path, denied := g.resolve(strings.TrimSpace(parts[2]), true)
			if denied == nil && (strings.ContainsAny(path, "\r\n") || path != strings.TrimSpace(path)) {
				denied = errors.New("a patch cannot name that file")
			}
			err = errors.Join(err, denied)
			return parts[1] + " " + path
		},
	)
	return Params{"input": input}, err
}
