package gitstore

import (
	"bytes"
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

	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/tools/verify/sandbox/tether"
)

// timeout bounds one git command, which may be waiting on a remote.
const timeout = 10 * time.Minute

// maxComplaint is how much of a failed command's output is kept, from its end.
const maxComplaint = 2000

// quietConfig keeps git from doing more than it is asked to.
var quietConfig = []string{
	"core.fsmonitor=false",
	"core.alternateRefsCommand=true", // The program true lists no refs.
	"core.quotePath=false",
	"gc.auto=0",
	"maintenance.auto=false",
	"submodule.recurse=false",
	"fetch.writeCommitGraph=false",
	"log.showSignature=false",
}

// quietEnv does the same, for what only a variable can say.
var quietEnv = []string{
	"GIT_TERMINAL_PROMPT=0",
	"GIT_NO_REPLACE_OBJECTS=1",
	"GIT_LITERAL_PATHSPECS=1",
	"GIT_OPTIONAL_LOCKS=0",
	"LC_ALL=C",
}

// relocatingEnv are the variables by which our own environment could point git at another repository,
// or at config that would hide or outrank ours.
var relocatingEnv = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_NAMESPACE",
	"GIT_REFERENCE_BACKEND", "GIT_ATTR_SOURCE", "GIT_CONFIG", "GIT_CONFIG_PARAMETERS",
}

// forgeTokenEnv are the variables that hold a token for a forge's API. A credential helper such as gh's
// would use one in place of the person's login, although it may be another account's, or unable to push.
var forgeTokenEnv = []string{
	"GITHUB_TOKEN", "GH_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GH_ENTERPRISE_TOKEN", "GITEA_TOKEN",
}

// command says where and how git is run. The methods that change one return a copy.
type command struct {
	dir    string
	env    []string
	config []setting
	input  string
	// output takes what git prints, in place of the string that run returns.
	output io.Writer
	// tethered is set by writingFiles.
	tethered bool
	// keepHooks lets git see the repository's hooks.
	keepHooks bool
	// keepFilters is set by withPersonsFilters, and isolated by withoutPersonsConfig.
	keepFilters, isolated bool
}

// gitIn runs git in a folder, on the repository that it finds there.
func gitIn(dir string) command { return command{dir: dir} }

func (c command) withEnv(env ...string) command {
	c.env = slices.Concat(c.env, env)
	return c
}

// withConfig adds config entries of our own, each written as key=value.
func (c command) withConfig(entries ...string) command {
	for _, entry := range entries {
		key, value, _ := strings.Cut(entry, "=")
		c = c.withSettings(setting{key: key, value: value})
	}
	return c
}

// withSettings adds config entries that were read from a repository, whose keys may hold an equals sign.
func (c command) withSettings(settings ...setting) command {
	c.config = slices.Concat(c.config, settings)
	return c
}

func (c command) withInput(input string) command {
	c.input = input
	return c
}

// withList gives a command that takes -z its input.
func (c command) withList(items []string) command {
	var input strings.Builder
	for _, item := range items {
		input.WriteString(item + "\x00")
	}
	return c.withInput(input.String())
}

// writingFiles makes a command die with this process, so that the next process finds the files at rest.
func (c command) writingFiles() command {
	c.tethered = true
	return c
}

// withPersonsFilters lets git run every filter in its config. That is only for the files of the person's own checkout.
func (c command) withPersonsFilters() command {
	c.keepFilters = true
	return c
}

// withoutPersonsConfig hides the person's global and system config and attributes from a command in a repository of ours.
func (c command) withoutPersonsConfig() command {
	c.isolated = true
	c = c.withConfig("core.attributesFile=" + os.DevNull)
	return c.withEnv("GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1")
}

// failure is a git command that exited with a status other than 0.
type failure struct {
	verb, output string
	status       int
}

func (f *failure) Error() string { return fmt.Sprintf("git %s failed: %s", f.verb, f.output) }

// answeredNo reports whether git exited with 1, which many of its commands use for a plain no.
func answeredNo(err error) bool {
	failed, ok := errors.AsType[*failure](err)
	return ok && failed.status == 1
}

// environment passes the config as variables, since it may hold credentials, and anyone can read a command line.
func (c command) environment() []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(relocatingEnv, name) || slices.Contains(forgeTokenEnv, name)
	})
	c = c.withConfig(quietConfig...)
	if !c.keepHooks {
		c = c.withConfig(noHooks...)
	}
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT")) // Our entries come after any that we inherit.
	if c.isolated {
		count = 0
	}
	for _, s := range c.config {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, s.key))
		env = append(env, fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, s.value))
		count++
	}
	env = append(env, "GIT_CONFIG_COUNT="+strconv.Itoa(count))
	// A folder that is no repository must not lead to one above it.
	env = append(env, "GIT_CEILING_DIRECTORIES="+filepath.Dir(c.dir))
	return slices.Concat(env, quietEnv, c.env)
}

// run returns what git prints, without its last line break. It returns that even if git fails.
func (c command) run(ctx context.Context, args ...string) (string, error) {
	off, err := c.programsOff(ctx, args[0])
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "git", append([]string{"-C", c.dir}, args...)...)
	cmd.Env = c.withSettings(off...).environment()
	cmd.Stdin = strings.NewReader(c.input)
	cmd.Stdout = &stdout
	if c.output != nil {
		cmd.Stdout = c.output
	}
	cmd.Stderr = &stderr
	// Asked to end, git removes its locks. Killed, it does not.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 2 * time.Second

	if c.tethered {
		err = tether.Run(cmd)
	} else {
		err = cmd.Run()
	}
	return strings.TrimSuffix(stdout.String(), "\n"), describeFailure(err, args[0], stderr.String())
}

func describeFailure(err error, verb, stderr string) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, exec.ErrNotFound) {
		return Troubled(NoGit, "", "git is not on the gateway's PATH; install git 2.38 or later.")
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		complaint := text.Scrub(strings.TrimSpace(stderr))
		return &failure{verb: verb, output: text.Tail(complaint, maxComplaint), status: exit.ExitCode()}
	}
	return fmt.Errorf("run git %s: %w", verb, err)
}

// do runs a command for its effect.
func (c command) do(ctx context.Context, args ...string) error {
	_, err := c.run(ctx, args...)
	return err
}

// list runs a command that was given -z, and returns the fields that it prints.
func (c command) list(ctx context.Context, args ...string) ([]string, error) {
	out, err := c.run(ctx, args...)
	return splitAtNUL(out), err
}

func splitAtNUL(s string) []string {
	return strings.FieldsFunc(s, func(r rune) bool { return r == 0 })
}

// read returns the first bytes that git prints, exactly, and how many it printed in all.
func (c command) read(ctx context.Context, limit int, args ...string) (start string, size int, err error) {
	out := headWriter{limit: limit}
	c.output = &out
	err = c.do(ctx, args...)
	return out.kept.String(), out.size, err
}

// headWriter keeps the first bytes that are written to it, and counts them all.
type headWriter struct {
	kept        strings.Builder
	limit, size int
}

func (h *headWriter) Write(p []byte) (int, error) {
	room := max(h.limit-h.size, 0)
	h.kept.Write(p[:min(len(p), room)])
	h.size += len(p)
	return len(p), nil
}
