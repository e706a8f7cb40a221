package confinement

import (
	"errors"
	"path/filepath"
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
		return Params{"command": g.confinedLine(text(params, "command"))}, nil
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

func leavesFolder(glob string) bool {
	return filepath.IsAbs(glob) || strings.HasPrefix(glob, "~") || strings.Contains(glob, "..")
}
