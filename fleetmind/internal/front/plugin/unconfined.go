package plugin

import (
	"context"

	"github.com/clawcrew/clawcrew/core/confinement"
	"github.com/clawcrew/clawcrew/core/session"
)

// withProjectsPath gives a command of an unconfined worker the PATH that the project's checks have.
// In a sandbox, that is the backend's job.
func (a *App) withProjectsPath(ctx context.Context, key session.Key, call toolCall) (confined, error) {
	line, hasLine := call.Params["command"].(string)
	if call.Tool != "exec" || !hasLine || call.Sandboxed || call.Unchangeable {
		return confined{}, nil
	}
	path, err := a.engine.UnconfinedPath(ctx, key)
	if err != nil || path == "" {
		return confined{}, err
	}
	line = "export " + confinement.Quote("PATH="+path) + "\n" + line
	return confined{Changes: confinement.Params{"command": line}}, nil
}
