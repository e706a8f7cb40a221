package handlers

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Folders are where a session works.
type Folders struct {
	// Agent is the workspace of the session's agent. Workspace is the session's,
	// which is another when the session was given a folder of its own.
	Agent     string `json:"agent"`
	Workspace string `json:"workspace"`
	// Cwd is the working folder, where the session's entry or its agent's config names one.
	Cwd string `json:"cwd"`
	// Root is the folder that a permission mode holds the session to, if one does.
	Root string `json:"root"`
}

// folders asks the host about the session of the tool that is running.
func (h *Handlers) folders(ctx context.Context) (folders Folders, err error) {
	err = h.host.Call(ctx, "folders", nil, &folders)
	if folders.Cwd != "" {
		folders.Cwd = absolute(folders.Workspace, folders.Cwd)
	}
	return folders, err
}

// working is where the session's relative paths start.
func (f Folders) working() string { return cmp.Or(f.Cwd, f.Workspace) }

// childCwd is the cwd to ask the host for. The host would start a relative one at
// the gateway's own folder, and would start a child in one that is not there.
func (f Folders) childCwd(asked string, sandboxed bool) (string, error) {
	if asked = strings.TrimSpace(asked); asked == "" {
		return f.Cwd, nil
	}
	cwd := absolute(f.working(), asked)
	if sandboxed {
		return cwd, nil // The host has a rule for this, and a sandbox learns nothing of the folders outside it.
	}
	if info, err := os.Stat(cwd); err != nil || !info.IsDir() {
		return "", fmt.Errorf("nothing was spawned: cwd must be a folder that exists, and %s is not", cwd)
	}
	return cwd, nil
}

// childWorkspace is what the host holds a child with a permission mode to. It is never wider than the parent's root.
func (f Folders) childWorkspace(cwd string, confined bool) string {
	if confined && cwd != "" && (f.Root == "" || within(f.Root, cwd)) {
		return cwd
	}
	return cmp.Or(f.Root, f.Workspace)
}

func absolute(base, path string) string {
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		return filepath.Join(home, path[1:])
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}

// within tells whether a folder is root or lies in it, once links are followed.
func within(root, folder string) bool {
	root, rootErr := filepath.EvalSymlinks(root)
	folder, folderErr := filepath.EvalSymlinks(folder)
	relative, err := filepath.Rel(root, folder)
	return cmp.Or(rootErr, folderErr, err) == nil && filepath.IsLocal(relative)
}
