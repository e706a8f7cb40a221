package github

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const defaultBranch = "main"

// git runs without the user's own settings.
func git(dir string, args ...string) (string, error) {
	settings := []string{"-c", "user.name=forge", "-c", "user.email=forge@example.com", "-c", "gc.auto=0"}
	command := exec.Command("git", append(settings, args...)...)
	command.Dir = dir
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}
	out, err := command.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("git %s: %w: %s", args[0], err, failed.Stderr)
	}
	return strings.TrimSpace(string(out)), err
}

// gitSteps runs git several times, and returns what the last one printed.
func gitSteps(dir string, steps [][]string) (out string, err error) {
	for _, step := range steps {
		out, err = git(dir, step...)
		if err != nil {
			return "", err
		}
	}
	return out, nil
}

// workFolder is where commits are made.
func (s *Server) workFolder() string { return filepath.Join(s.dir, "work") }

func (s *Server) initRepository() error {
	work := s.workFolder()
	if err := os.Mkdir(work, 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(work, "README.md"), []byte("# "+s.name+"\n"), 0o644); err != nil {
		return err
	}
	_, err := gitSteps(work, [][]string{
		{"init", "--initial-branch", defaultBranch},
		{"add", "."},
		{"commit", "--message", "Initial commit"},
		{"clone", "--bare", ".", s.Remote},
	})
	return err
}

// branches returns the commit of each branch.
func (s *Server) branches() (map[string]string, error) {
	listed, err := git(s.Remote, "for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads")
	tips := map[string]string{}
	for line := range strings.SplitSeq(listed, "\n") {
		branch, commit, _ := strings.Cut(line, " ")
		tips[branch] = commit
	}
	return tips, err
}

// commitOf returns the commit that a name stands for, or "".
func (s *Server) commitOf(ref string) string {
	// When git fails, it prints nothing.
	commit, _ := git(s.Remote, "rev-parse", "--quiet", "--verify", "--end-of-options", ref+"^{commit}")
	return commit
}

// tryMerge returns the commit of a trial merge, or "" if the two conflict.
// Like GitHub, it does not heed .gitattributes, since the repository is bare.
func (s *Server) tryMerge(base, head string) string {
	tree, err := git(s.Remote, "merge-tree", "--write-tree", base, head)
	if err != nil {
		return ""
	}
	// When git fails, it prints nothing.
	commit, _ := git(s.Remote, "commit-tree", "-p", base, "-p", head, "-m", "Trial merge", tree)
	return commit
}

// merge moves the base of a pull request by one of GitHub's three methods, and returns its new commit.
func (s *Server) merge(p *pullRequest, method, title string) (string, error) {
	checkOut := func(commit string) []string { return []string{"checkout", "--force", "--detach", commit} }
	steps := [][]string{{"fetch", s.Remote, "+refs/*:refs/forge/*"}}
	switch method {
	case "merge":
		merge := []string{"merge", "--no-ff", "--message", "Merge " + title, p.headCommit}
		steps = append(steps, checkOut(p.baseCommit), merge)
	case "squash":
		squash := []string{"merge", "--squash", p.headCommit}
		steps = append(steps, checkOut(p.baseCommit), squash, []string{"commit", "--allow-empty", "--message", title})
	case "rebase":
		steps = append(steps, checkOut(p.headCommit), []string{"rebase", "--force-rebase", p.baseCommit})
	default:
		return "", fmt.Errorf("%q is not a way to merge", method)
	}
	steps = append(steps, []string{"push", s.Remote, "HEAD:refs/heads/" + p.base}, []string{"rev-parse", "HEAD"})
	commit, err := gitSteps(s.workFolder(), steps)
	if err != nil {
		_, _ = git(s.workFolder(), "rebase", "--abort") // It may not have been a rebase that failed.
	}
	return commit, err
}
