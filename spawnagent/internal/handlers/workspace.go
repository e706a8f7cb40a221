package handlers

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/preset"
	"github.com/clawcrew/clawcrew/spawnagent/internal/gitread"
	"github.com/clawcrew/clawcrew/spawnagent/internal/search"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

// readTimeout leaves time to answer within the tools' deadline.
const readTimeout = 30 * time.Second

// Search is the workspace_search tool.
func (h *Handlers) Search(ctx context.Context, caller Caller, query search.Query) (bridge.Result, error) {
	return h.inFolder(
		ctx,
		caller,
		preset.SearchTool,
		query.Path,
		func(ctx context.Context, folder, path string) (string, error) {
			query.Path = path
			return search.Run(ctx, folder, query)
		},
	)
}

// Git is the workspace_git tool.
func (h *Handlers) Git(ctx context.Context, caller Caller, request gitread.Request) (bridge.Result, error) {
	return h.inFolder(
		ctx,
		caller,
		preset.GitTool,
		request.Path,
		func(ctx context.Context, folder, path string) (string, error) {
			request.Path = path
			return gitread.Run(ctx, folder, request)
		},
	)
}

// inFolder checks the caller, and calls read with its working folder and the path from there.
func (h *Handlers) inFolder(
	ctx context.Context,
	caller Caller,
	tool, path string,
	read func(ctx context.Context, folder, path string) (string, error),
) (bridge.Result, error) {
	folder, err := h.readableFolder(ctx, caller, tool)
	if err != nil {
		return bridge.Result{}, err
	}
	relative, err := filepath.Rel(folder, absolute(folder, strings.TrimSpace(path)))
	if err != nil || !filepath.IsLocal(relative) {
		return bridge.Result{}, fmt.Errorf(
			"%q is outside the working folder, %s, which %s does not leave",
			path,
			folder,
			tool,
		)
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	text, err := read(ctx, folder, filepath.ToSlash(relative))
	if err != nil &&
		strings.HasSuffix(err.Error(), "path escapes from parent") { // The os package does not export this error.
		err = fmt.Errorf(
			"%q goes through a link that is absolute or leaves the working folder, which %s does not follow",
			path,
			tool,
		)
	}
	return bridge.Result{Text: text}, err
}

// readableFolder gives the caller's working folder, if its own read could show all that is in it.
func (h *Handlers) readableFolder(ctx context.Context, caller Caller, tool string) (string, error) {
	bound, err := h.bindings.Limits(ctx, caller.SessionKey, h.lookup)
	if err != nil {
		return "", fmt.Errorf("this session's limits cannot be read: %w", err)
	}
	var hasRead bool
	if err := h.host.Call(ctx, "hasRead", nil, &hasRead); err != nil {
		return "", err
	}
	folders, err := h.folders(ctx)
	switch folder := folders.working(); {
	case err != nil:
		return "", err
	case caller.Sandboxed:
		return "", fmt.Errorf("%s cannot see into a sandbox; use read and ls", tool)
	case bound == nil || !bound.Limits.Permits(tool) || !hasRead:
		return "", fmt.Errorf("%s is only for a preset's child that may call both it and read", tool)
	case caller.FSPolicy.WorkspaceOnly && folders.Root != "" && !within(folders.Root, folder):
		return "", fmt.Errorf(
			"this session may read only in %s, and its working folder, %s, is not in there",
			folders.Root,
			folder,
		)
	default:
		return folder, nil
	}
}

// IsBound tells index.js whether a child has a binding, and so is to be offered these tools.
func (h *Handlers) IsBound(ctx context.Context, _ struct{}, session Session) (*bool, error) {
	bound, err := h.bindings.Limits(ctx, session.Key, h.lookup)
	return new(bound != nil && err == nil), nil
}
