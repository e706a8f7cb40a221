package forgetest

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Commit pushes a commit that writes files to a branch, as Maintainer, and returns it. A new branch starts from Main.
func (r *Repo) Commit(branch, message string, files map[string]string) string {
	dir, err := os.MkdirTemp("", "forgetest-")
	if err != nil {
		r.fail(err)
		return ""
	}
	defer os.RemoveAll(dir)
	start := branch
	if r.Tip(branch) == "" {
		start = Main
	}
	r.git(dir, "clone", "--branch", start, r.remote, ".")
	for name, text := range files {
		path := filepath.Join(dir, name)
		r.check(os.MkdirAll(filepath.Dir(path), 0o755))
		r.check(os.WriteFile(path, []byte(text), 0o644))
	}
	r.git(dir, "add", ".")
	r.git(dir, "commit", "--allow-empty", "--message", message)
	r.git(dir, "push", "origin", "HEAD:refs/heads/"+branch)
	return r.git(dir, "rev-parse", "HEAD")
}

// Tip returns the commit of a branch, or "" if there is no such branch.
func (r *Repo) Tip(branch string) string {
	commit, _, _ := strings.Cut(r.git(os.TempDir(), "ls-remote", r.remote, "refs/heads/"+branch), "\t")
	return commit
}

// DeleteBranch deletes a branch as Maintainer.
func (r *Repo) DeleteBranch(branch string) {
	if r.GitHub != nil {
		r.git(r.remote, "branch", "--delete", "--force", branch)
		return
	}
	r.Call(Maintainer, http.MethodDelete, "/branches/"+branch, nil, nil)
}

// git runs without the user's own settings.
func (r *Repo) git(dir string, args ...string) string {
	identity := []string{"-c", "user.name=" + Maintainer, "-c", "user.email=" + Maintainer + "@example.com"}
	command := exec.CommandContext(r.ctx, "git", append(identity, args...)...)
	command.Dir = dir
	command.Env = []string{
		"PATH=" + os.Getenv("PATH"),
		"GIT_CONFIG_GLOBAL=" + os.DevNull,
		"GIT_CONFIG_NOSYSTEM=1",
		"GIT_TERMINAL_PROMPT=0",
	}
	var said strings.Builder
	command.Stderr = &said
	out, err := command.Output()
	if err != nil {
		r.fail(fmt.Errorf("git %s: %w: %s", args[0], err, &said))
	}
	return strings.TrimSpace(string(out))
}
