package gitread

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// settings override whatever a repository's config says. Each would have git
// run a program, write the index, or name what is outside the folder.
var settings = [][2]string{
	{"core.fsmonitor", ""},
	{"core.hooksPath", os.DevNull},
	{"core.quotePath", "false"},
	{"color.status", "false"},
	{"diff.autoRefreshIndex", "false"},
	{"diff.orderFile", os.DevNull},
	{"log.showSignature", "false"},
	{"mailmap.file", ""},
	{"status.relativePaths", "true"},
	{"status.submoduleSummary", "false"},
}

// repository runs git in one folder.
type repository struct {
	folder string
	env    []string
	// atTop says that the folder is the whole of its repository.
	atTop bool
	// overrides counts the settings in env.
	overrides int
}

// open checks that the folder belongs to a repository, and turns off the programs that its config names.
func open(ctx context.Context, folder string) (*repository, error) {
	r := &repository{folder: folder, env: []string{
		"LC_ALL=C", "GIT_OPTIONAL_LOCKS=0", "GIT_LITERAL_PATHSPECS=1",
		"GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=", // A partial clone would fetch what it lacks.
	}}
	// The user's own config says which repositories are safe, and which files are ignored.
	for _, name := range []string{"PATH", "HOME", "XDG_CONFIG_HOME", "USERPROFILE", "SYSTEMROOT"} {
		if value, set := os.LookupEnv(name); set {
			r.env = append(r.env, name+"="+value)
		}
	}
	for _, setting := range settings {
		r.override(setting[0], setting[1])
	}
	if err := r.checkOwnership(ctx); err != nil {
		return nil, err
	}
	keys, err := r.output(ctx, "config", "--list", "--name-only")
	for key := range strings.SplitSeq(keys, "\n") {
		if strings.HasPrefix(key, "filter.") {
			r.override(key, "") // No program, and false for required.
		}
	}
	// A git before 2.31 takes no settings from its environment.
	if hooks, _ := r.output(ctx, "config", "core.hooksPath"); err == nil && hooks != os.DevNull {
		err = errors.New("this tool needs git 2.31 or later on the gateway's machine")
	}
	return r, err
}

func (r *repository) override(key, value string) {
	r.env = append(
		r.env,
		fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", r.overrides, key),
		fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", r.overrides, value),
	)
	r.overrides++
}

// checkOwnership refuses a .git that only points at another folder's repository.
// That of a worktree or of a submodule points back.
func (r *repository) checkOwnership(ctx context.Context) error {
	out, err := r.output(
		ctx,
		"rev-parse",
		"--is-inside-work-tree",
		"--path-format=absolute",
		"--show-toplevel",
		"--git-dir",
		"--git-common-dir",
	)
	found := strings.Split(out, "\n")
	switch {
	case err != nil && !strings.Contains(err.Error(), "not a git repository") && !strings.Contains(err.Error(), "work tree"):
		return err
	case err != nil || len(found) < 4 || found[0] != "true":
		return fmt.Errorf(
			"the working folder, %s, is not in a git repository, so it has no history or diff; read or search its files instead",
			r.folder,
		)
	}
	top, own, common := found[len(found)-3], found[len(found)-2], found[len(found)-1]
	r.atTop = sameFolder(top, r.folder)
	link, _ := os.ReadFile(filepath.Join(own, "gitdir")) // Only a worktree has one.
	back := filepath.Dir(strings.TrimSpace(string(link)))
	if link == nil {
		back, _ = r.output(ctx, "config", "--local", "core.worktree")
	}
	if back != "" && !filepath.IsAbs(back) {
		back = filepath.Join(own, back)
	}
	switch {
	case own == top+"/.git" && common == own:
	case sameFolder(back, top) && (common == own || filepath.Dir(own) == filepath.Join(common, "worktrees")):
	default:
		return errors.New(
			"the working folder's .git points at the repository of another folder, which this tool does not show",
		)
	}
	return nil
}

func sameFolder(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func (r *repository) output(ctx context.Context, args ...string) (string, error) {
	var out strings.Builder
	err := r.stream(ctx, &out, args...)
	return strings.TrimSuffix(out.String(), "\n"), err
}

// stream ends git, by a broken pipe, when out takes no more.
func (r *repository) stream(ctx context.Context, out io.Writer, args ...string) error {
	var complaint page
	cmd := exec.CommandContext(ctx, "git", append([]string{"--no-pager"}, args...)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = r.folder, out, &complaint, time.Second
	cmd.Env = append(r.env[:len(r.env):len(r.env)], fmt.Sprint("GIT_CONFIG_COUNT=", r.overrides))
	switch err := cmd.Run(); {
	case err == nil:
		return nil
	case errors.Is(err, exec.ErrNotFound):
		return errors.New("git is not installed on the gateway's machine; read or search the files instead")
	case ctx.Err() != nil:
		return errors.New("git took too long; narrow the request with path or ref")
	default:
		return fmt.Errorf("git %s failed: %.500s", args[0], complaint.text(err.Error()))
	}
}
