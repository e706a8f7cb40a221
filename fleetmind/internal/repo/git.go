// Package repo is the only package that runs git: it gives a task its folder,
// fixes a ship as a commit, makes clean copies, and moves the branch.
package repo

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
)

// Repo is a project's repository, and the branch that its tasks land on.
type Repo struct {
	Dir, Branch string
	// Remote, if set, has the branch that counts.
	Remote string
}

// Trouble is a failure that is not a worker's fault, and that a person can mend.
type Trouble struct{ task.Hold }

func (t *Trouble) Error() string { return strings.TrimSpace(t.Reason + " " + t.Words) }

// Troubled returns a Trouble of a kind, with the output that shows it.
func Troubled(kind task.HoldKind, output, format string, args ...any) error {
	return &Trouble{task.Hold{Kind: kind, Reason: fmt.Sprintf(format, args...), Words: output}}
}

// timeout bounds one git command, which may be waiting on a remote.
const timeout = 10 * time.Minute

// settings keep the repository's own config from running programs or hiding files. A worker can write to that config.
var settings = []string{
	"core.hooksPath=" + os.DevNull, "core.fsmonitor=false", "core.untrackedCache=false", "core.sparseCheckout=false",
	"core.splitIndex=false", "core.ignoreStat=false", "core.quotePath=false", "commit.gpgSign=false", "rerere.enabled=false",
	"gc.auto=0", "maintenance.auto=false", "protocol.file.allow=always",
}

// command is one run of git.
type command struct {
	dir   string
	env   []string
	input string
	// output takes what it prints, in place of the string that run returns.
	output io.Writer
}

// failure is a git command that ended badly.
type failure struct {
	verb, output string
	status       int
}

func (f *failure) Error() string { return fmt.Sprintf("git %s failed: %s", f.verb, f.output) }

// answeredNo reports whether git exited with 1, which many of its commands use for a plain no.
func answeredNo(err error) bool {
	f, ok := errors.AsType[*failure](err)
	return ok && f.status == 1
}

func (c command) run(ctx context.Context, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	all := []string{"-C", c.dir}
	for _, setting := range settings {
		all = append(all, "-c", setting)
	}
	cmd := exec.CommandContext(ctx, "git", append(all, args...)...)
	inherited := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"}, name)
	})
	cmd.Env = slices.Concat(inherited, []string{
		"GIT_TERMINAL_PROMPT=0", "GIT_NO_REPLACE_OBJECTS=1", "GIT_LITERAL_PATHSPECS=1", "LC_ALL=C",
		"GIT_CEILING_DIRECTORIES=" + filepath.Dir(c.dir), // A folder that is no repository must not lead to one above it.
	}, c.env)
	var out, complaints bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(c.input), cmp.Or(c.output, io.Writer(&out)), &complaints
	// Asked to end, git removes its locks. Killed, it does not.
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, 2*time.Second
	err := cmd.Run()
	switch exit, exited := errors.AsType[*exec.ExitError](err); {
	case errors.Is(err, exec.ErrNotFound):
		err = Troubled("no git", "", "git is not on the gateway's PATH; install git 2.38 or later.")
	case exited:
		err = &failure{args[0], task.Tail(strings.TrimSpace(complaints.String()), 2000), exit.ExitCode()}
	}
	return strings.TrimSuffix(out.String(), "\n"), err
}

func git(ctx context.Context, dir string, args ...string) (string, error) {
	return command{dir: dir}.run(ctx, args...)
}

// resolve returns what a name stands for, or "" if nothing.
func resolve(ctx context.Context, dir, name string) (string, error) {
	id, err := git(ctx, dir, "rev-parse", "--verify", "--quiet", "--end-of-options", name)
	if answeredNo(err) {
		return "", nil
	}
	return id, err
}

// fields splits the output of a command that was given -z.
func fields(output string) []string {
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 })
}

var locks sync.Map // a repository and a purpose → *sync.Mutex

// lock has this process do one thing of a kind at a time in the repository, where git would fail the second.
func (r Repo) lock(purpose string) (unlock func()) {
	found, _ := locks.LoadOrStore([2]string{r.Dir, purpose}, new(sync.Mutex))
	found.(*sync.Mutex).Lock()
	return found.(*sync.Mutex).Unlock
}

// identity names a worker as a commit's author. The committer is the user, if git knows one.
func identity(ctx context.Context, dir, worker string) []string {
	const address = "fleetmind@localhost"
	env := []string{"GIT_AUTHOR_NAME=" + worker + " (FleetMind)", "GIT_AUTHOR_EMAIL=" + address}
	if known, _ := git(ctx, dir, "config", "--get-regexp", `^user\.(name|email)$`); !strings.Contains(known, "user.name") || !strings.Contains(known, "user.email") {
		env = append(env, "GIT_COMMITTER_NAME=FleetMind", "GIT_COMMITTER_EMAIL="+address)
	}
	return env
}

func commitTree(ctx context.Context, dir, tree, worker, message string, parents ...string) (string, error) {
	args := []string{"commit-tree", tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	return command{dir: dir, env: identity(ctx, dir, worker), input: strings.ReplaceAll(message, "\x00", "") + "\n"}.run(ctx, args...)
}
