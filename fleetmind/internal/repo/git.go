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
	"strconv"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/pull"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/confine/tether"
)

// timeout bounds one git command, which may be waiting on a remote.
const timeout = 10 * time.Minute

// setting is one entry of git's config.
type setting struct{ key, value string }

// everywhere keeps git from doing more than it is asked to.
var everywhere = []setting{
	{"core.fsmonitor", "false"}, {"core.quotePath", "false"}, {"gc.auto", "0"}, {"maintenance.auto", "false"},
	{"submodule.recurse", "false"}, {"fetch.writeCommitGraph", "false"}, {"log.showSignature", "false"},
}

// relocating are the variables by which the gateway's own environment could point git at another repository.
var relocating = []string{
	"GIT_DIR",
	"GIT_WORK_TREE",
	"GIT_INDEX_FILE",
	"GIT_COMMON_DIR",
	"GIT_OBJECT_DIRECTORY",
	"GIT_NAMESPACE",
}

// command is how git is run. The methods that change one return a copy.
type command struct {
	dir    string
	env    []string
	config []setting
	input  string
	// output takes what it prints, in place of the string that run returns.
	output io.Writer
	// tethered is for a command that writes a folder's files. It dies with this process, so that the next finds them at rest.
	tethered  bool
	keepHooks bool
}

func (c command) withEnv(env ...string) command {
	c.env = slices.Concat(c.env, env)
	return c
}

func (c command) withConfig(config ...setting) command {
	c.config = slices.Concat(c.config, config)
	return c
}

func (c command) withInput(input string) command {
	c.input = input
	return c
}

// withList gives a command that takes -z its input.
func (c command) withList(items []string) command {
	var b strings.Builder
	for _, item := range items {
		b.WriteString(item + "\x00")
	}
	return c.withInput(b.String())
}

func (c command) writingFiles() command {
	c.tethered = true
	return c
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

// environment passes the config as variables, since it may hold credentials, and anyone can read a command line.
func (c command) environment() []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(relocating, name)
	})
	config := slices.Concat(c.config, everywhere)
	if !c.keepHooks {
		config = append(config, setting{"core.hooksPath", os.DevNull})
	}
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT")) // Mostly the gateway has none of its own.
	for _, s := range config {
		env = append(
			env,
			fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, s.key),
			fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, s.value),
		)
		count++
	}
	return slices.Concat(env, []string{
		fmt.Sprint(
			"GIT_CONFIG_COUNT=",
			count,
		),
		"GIT_TERMINAL_PROMPT=0",
		"GIT_NO_REPLACE_OBJECTS=1",
		"GIT_LITERAL_PATHSPECS=1",
		"GIT_OPTIONAL_LOCKS=0",
		"LC_ALL=C",
		"GIT_CEILING_DIRECTORIES=" + filepath.Dir(
			c.dir,
		), // A folder that is no repository must not lead to one above it.
	}, c.env)
}

// run returns what git prints, without its last line break.
func (c command) run(ctx context.Context, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "git", append([]string{"-C", c.dir}, args...)...)
	var out, complaints bytes.Buffer
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = c.environment(), strings.NewReader(
		c.input,
	), cmp.Or(
		c.output,
		io.Writer(&out),
	), &complaints
	// Asked to end, git removes its locks. Killed, it does not.
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, 2*time.Second
	start := (*exec.Cmd).Run
	if c.tethered {
		start = tether.Run
	}
	err := start(cmd)
	switch exit, exited := errors.AsType[*exec.ExitError](err); {
	case errors.Is(err, exec.ErrNotFound):
		err = Troubled("no git", "", "git is not on the gateway's PATH; install git 2.38 or later.")
	case exited:
		err = &failure{args[0], text.Tail(pull.Scrub(strings.TrimSpace(complaints.String())), 2000), exit.ExitCode()}
	}
	return strings.TrimSuffix(out.String(), "\n"), err
}

// do runs a command for its effect.
func (c command) do(ctx context.Context, args ...string) error {
	_, err := c.run(ctx, args...)
	return err
}

// list runs a command that was given -z.
func (c command) list(ctx context.Context, args ...string) ([]string, error) {
	out, err := c.run(ctx, args...)
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}

// head keeps the first bytes that are written to it, and counts them all.
type head struct {
	text        strings.Builder
	limit, size int
}

func (h *head) Write(p []byte) (int, error) {
	h.text.Write(p[:max(min(len(p), h.limit-h.size), 0)])
	h.size += len(p)
	return len(p), nil
}

// read returns the first bytes that git prints, exactly, and how many it printed in all.
func (c command) read(ctx context.Context, limit int, args ...string) (text string, size int, err error) {
	out := head{limit: limit}
	c.output = &out
	err = c.do(ctx, args...)
	return out.text.String(), out.size, err
}

// resolve returns what a name stands for, or "" if nothing.
func (c command) resolve(ctx context.Context, name string) (string, error) {
	id, err := c.run(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", name)
	if answeredNo(err) {
		return "", nil
	}
	return id, err
}

// has reports whether an object is there.
func (c command) has(ctx context.Context, id string) bool {
	return id != "" && c.do(ctx, "cat-file", "-e", id) == nil
}

// contains reports whether a commit is in the history of another.
func (c command) contains(ctx context.Context, tip, commit string) (bool, error) {
	if known, err := c.resolve(ctx, commit+"^{commit}"); known == "" {
		return false, err
	}
	err := c.do(ctx, "merge-base", "--is-ancestor", commit, tip)
	if answeredNo(err) {
		return false, nil
	}
	return err == nil, err
}
