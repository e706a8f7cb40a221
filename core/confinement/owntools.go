package confinement

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/clawcrew/clawcrew/core/runtimes"
)

// ownTool judges a call of a tool that the runtime runs by itself.
func (g *Guard) ownTool(tool runtimes.Tool, params Params) (Params, error) {
	switch tool.Kind {
	case runtimes.Harmless:
		return nil, nil
	case runtimes.Shell:
		if g.Shell == nil {
			return nil, errNoShell
		}
		line := text(params, "command")
		if mayLeaveAServer.MatchString(line) {
			return Params{"command": g.lingeringLine(line)}, nil
		}
		return Params{"command": g.confinedLine(line)}, nil
	case runtimes.Search:
		if leavesFolder(text(params, tool.Glob)) {
			return nil, errors.New("a glob must stay below its path; name the folder in path")
		}
		return g.resolveParams(params, reading, tool.Path)
	case runtimes.Write:
		return g.resolveParams(params, writing, tool.Path)
	case runtimes.Subagent:
		for _, name := range tool.Escapes {
			if given(params, name) {
				return nil, subagentRefusal(strings.Join(tool.Escapes, " and "))
			}
		}
		return nil, nil
	}
	return nil, errors.New(tool.Instead)
}

// mayLeaveAServer matches a line that puts a command in the background: an & that is not part of &&, >& or &>.
var mayLeaveAServer = regexp.MustCompile(`[^&<>|]&($|[^&>])`)

// lingeringLine is confinedLine, but what the line leaves in the background lives until the cell is closed. The host
// gives a runtime's own shell no other way to keep a server.
//
// All that a confined command has started ends with it. So this command never ends: it reports the status of the
// line on descriptor 3, and goes to sleep. Outside, the runtime's shell waits only for that report.
func (g *Guard) lingeringLine(line string) string {
	const inside = `"$BASH" -c "$0" 3>&-; echo $? >&3; while :; do sleep 3600; done`
	confined := g.confinedLine(`: "${BASH:=sh}"; `+inside) + " " + Quote(line)
	const outside = `{ { %s 3>&1 >&4 4>&- & } | { read -r reported; exit "${reported:-1}"; } } 4>&1`
	return "(" + fmt.Sprintf(outside, confined) + ")"
}

func leavesFolder(glob string) bool {
	return filepath.IsAbs(glob) || strings.HasPrefix(glob, "~") || strings.Contains(glob, "..")
}
