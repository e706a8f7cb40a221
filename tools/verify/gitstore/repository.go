package gitstore

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Repository is a person's own repository.
type Repository struct {
	Dir string
	// Remote, if set, names the remote whose branches count. Without it, the repository's own branches do.
	Remote string
}

// git runs git in the repository. The person has named it, so it may be bare even if their git would not find such a one.
func (r Repository) git() command { return gitIn(r.Dir).withConfig("safe.bareRepository=all") }

// Usable returns a Trouble if the repository is missing, or if git is missing or too old.
func (r Repository) Usable(ctx context.Context) error {
	version, err := gitIn(os.TempDir()).run(ctx, "version")
	if err != nil {
		return err
	}
	if tooOld(version) {
		return Troubled(NoGit, "", "The gateway has %s; install git 2.38 or later.", version)
	}
	if _, err := r.commonDir(ctx); err != nil {
		const reason = "%s is not a git repository that the gateway can use; mend it, or the project's repo."
		return Troubled(NoRepository, err.Error(), reason, r.Dir)
	}
	return nil
}

// tooOld reports whether what `git version` prints is before 2.38, the first that can merge without a checkout.
func tooOld(version string) bool {
	var major, minor int
	if _, err := fmt.Sscanf(version, "git version %d.%d", &major, &minor); err != nil {
		return false
	}
	return major < 2 || major == 2 && minor < 38
}

// commonDir returns the person's .git, which all their worktrees share.
func (r Repository) commonDir(ctx context.Context) (string, error) {
	return r.git().run(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
}

// worktreeGitDirs returns the git directories of the linked worktrees that share a .git.
func worktreeGitDirs(common string) []string {
	var gitDirs []string
	entries, _ := os.ReadDir(filepath.Join(common, "worktrees")) // Most repositories have none.
	for _, entry := range entries {
		gitDirs = append(gitDirs, filepath.Join(common, "worktrees", entry.Name()))
	}
	return gitDirs
}

// CheckedOut returns the branch that the repository's folder is on, or "".
func (r Repository) CheckedOut(ctx context.Context) Branch {
	name, _ := r.git().run(ctx, "branch", "--show-current") // Usable says what is wrong with the folder.
	return Branch(name)
}

// AddBranch makes a branch at the tip of another.
func (r Repository) AddBranch(ctx context.Context, name, from Branch) (err error) {
	defer explain(&err, "make the branch %s in %s", name, r.Dir)
	return r.git().do(ctx, "branch", "--no-track", "--", string(name), from.ref())
}

// RemoteAddress returns the address of the remote, which may hold credentials.
func (r Repository) RemoteAddress(ctx context.Context) (address string, err error) {
	defer explain(&err, "find the address of the remote")
	// The address as it is written names the forge, wherever insteadOf sends git. But it may be only a shorthand.
	written, _ := r.git().run(ctx, "config", "--get", "remote."+r.Remote+".url")
	if strings.Contains(written, "://") || strings.Contains(written, "@") {
		return written, nil
	}
	return r.git().run(ctx, "ls-remote", "--get-url", "--", r.Remote)
}

// Subjects returns the subjects of the last few commits that people have made on a branch, or else on HEAD.
// It returns none if they cannot be read.
func (r Repository) Subjects(ctx context.Context, branch Branch) []string {
	revision := branch.ref()
	tip, _ := r.git().resolve(ctx, revision)
	if tip == "" {
		revision = "HEAD"
	}
	args := []string{"log", "-z", "--max-count=5", "--no-merges", "--format=%s"}
	args = append(args, "--invert-grep", "--basic-regexp", "--grep="+trailerPrefix, revision, "--")
	subjects, _ := r.git().list(ctx, args...)
	return subjects
}

// Hooks returns the person's hooks: the path of each that is a file, and a line about each that is set in config.
// None of them runs on our commits.
func (r Repository) Hooks(ctx context.Context) []string {
	return append(r.hookFiles(ctx), r.hooksInConfig(ctx)...)
}

func (r Repository) hookFiles(ctx context.Context) []string {
	git := r.git()
	git.keepHooks = true
	dir, _ := git.run(ctx, "rev-parse", "--path-format=absolute", "--git-path", "hooks") // Usable says what is wrong.

	// Husky fills a folder named _ with stubs, which run the files of the same names above it.
	isHusky := filepath.Base(dir) == "_"
	var hooks []string
	entries, _ := os.ReadDir(dir) // Many repositories have none.
	for _, entry := range entries {
		if strings.Contains(entry.Name(), ".") { // such as pre-commit.sample
			continue
		}
		file := filepath.Join(dir, entry.Name())
		if isHusky {
			file = filepath.Join(dir, "..", entry.Name())
		}
		info, err := os.Stat(file)
		if err != nil || info.IsDir() {
			continue
		}
		if isHusky || info.Mode()&0o111 != 0 {
			hooks = append(hooks, file)
		}
	}
	return hooks
}

// reflog returns where a ref has lately been, newest first.
func (r Repository) reflog(ctx context.Context, ref string) []Commit {
	out, _ := r.git().run(ctx, "rev-list", "--walk-reflogs", "--max-count=1000", ref, "--") // It need not have one.
	return commitsIn(out)
}
