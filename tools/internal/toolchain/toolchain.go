// Package toolchain fetches the programs that the demo and the checks need into
// the user's cache folder, once, from conda-forge and npm.
package toolchain

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/clawcrew/clawcrew/tools/bridge/doctor"
	"github.com/clawcrew/clawcrew/tools/internal/workspace"
)

// Progress is where a fetch says what it is doing.
var Progress io.Writer = os.Stderr

// hostVariable names an exact OpenClaw version to use in place of the tested one.
const hostVariable = "CLAWCREW_HOST_VERSION"

// Cache is the folder that holds everything fetched.
func Cache() (string, error) {
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "clawcrew"), err
}

// Moto returns the folder with moto_server.
func Moto(ctx context.Context) (string, error) { return conda(ctx, "moto", "moto=5.1.22") }

// Gitea returns a folder with only gitea in it. The folder that it comes in has a git too, which on PATH would hide the user's.
func Gitea(ctx context.Context) (string, error) {
	bin, err := conda(ctx, "gitea", "gitea=1.25")
	if err != nil {
		return "", err
	}
	alone := filepath.Join(filepath.Dir(bin), "alone")
	if err := os.MkdirAll(alone, 0o755); err != nil {
		return "", err
	}
	if err := os.Symlink(filepath.Join(bin, "gitea"), filepath.Join(alone, "gitea")); !errors.Is(err, os.ErrExist) {
		return alone, err
	}
	return alone, nil
}

// Ripgrep returns the folder with rg, which a benchmark compares with.
func Ripgrep(ctx context.Context) (string, error) { return conda(ctx, "ripgrep", "ripgrep>=14") }

// Linters returns the folder with golangci-lint and actionlint.
func Linters(ctx context.Context) (string, error) {
	return conda(ctx, "linters", "golangci-lint=2.12", "actionlint=1.7")
}

// HostVersion is the OpenClaw release that Host fetches.
func HostVersion() string { return cmp.Or(os.Getenv(hostVariable), doctor.TestedHost) }

// Host returns a node_modules folder with OpenClaw and its Slack channel.
func Host(ctx context.Context) (string, error) {
	return npm(ctx, "host", []string{"openclaw@" + HostVersion(), "@openclaw/slack@" + HostVersion()}, bundle("slack"))
}

// HostWithRuntimes returns a node_modules folder with OpenClaw, Claude Code, and the host's plugin for Codex, which brings that program.
func HostWithRuntimes(ctx context.Context) (string, error) {
	return npm(
		ctx,
		"runtimes",
		[]string{"openclaw@" + HostVersion(), "@openclaw/codex@2026.9.5", "@anthropic-ai/claude-code@2.1.358"},
		bundle("codex"),
	)
}

// bundle puts one of the host's own plugins among those that it comes with, as Telegram is. From any
// other place the host copies all of its files at each load, and from a path it lets it do only part of its job.
func bundle(plugin string) func(modules string) error {
	return func(modules string) error {
		return os.Rename(
			filepath.Join(modules, "@openclaw", plugin),
			filepath.Join(modules, "openclaw", "dist", "extensions", plugin),
		)
	}
}

// JSLinters returns a node_modules folder with ESLint and TypeScript.
func JSLinters(ctx context.Context) (string, error) {
	return npm(
		ctx,
		"js-linters",
		[]string{"eslint@10.17.0", "@eslint/js@10.0.1", "globals@17.15.1", "typescript@7.1.2", "@types/node@24"},
		nil,
	)
}

// apt refuses to run twice at once.
var apt sync.Mutex

// Chromium returns the browser's path.
func Chromium(ctx context.Context) (string, error) {
	return debian(ctx, "chromium", "chromium", "chromium-browser", "google-chrome")
}

// GitTools makes sure of the programs that the tests of repositories use beside git, and returns the last one's path.
func GitTools(ctx context.Context) (string, error) {
	_, lfsErr := debian(ctx, "git-lfs", "git-lfs")
	_, makeErr := debian(ctx, "make", "make")
	path, err := debian(ctx, "openssh-client", "ssh-keygen")
	if runtime.GOOS == "linux" {
		_, wrapErr := debian(ctx, "bubblewrap", "bwrap")
		err = errors.Join(err, wrapErr)
	}
	return path, errors.Join(lfsErr, makeErr, err)
}

// Builders returns the folders with the build tools that tests run confined, besides Go and make: Node, pnpm, Jest, Vitest, Python with pytest, and Cargo.
func Builders(ctx context.Context) ([]string, error) {
	node, nodeErr := Node(ctx)
	modules, npmErr := npm(ctx, "builders", []string{"pnpm@10", "jest@30", "vitest@4"}, nil)
	python, pythonErr := conda(ctx, "pytest", "python=3.12", "pip", "pytest")
	cargo, err := exec.LookPath("cargo")
	if cargo = filepath.Dir(cargo); err != nil {
		cargo, err = conda(ctx, "rust", "rust")
	}
	return []string{node, filepath.Join(modules, ".bin"), python, cargo}, errors.Join(nodeErr, npmErr, pythonErr, err)
}

// debian returns the path of a program that goes by one of some names. Where it is missing, it installs a package, which takes root.
func debian(ctx context.Context, pkg string, names ...string) (string, error) {
	apt.Lock()
	defer apt.Unlock()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	if _, err := exec.LookPath("apt-get"); err != nil || os.Geteuid() != 0 {
		return "", fmt.Errorf("the tests need %s on PATH; on Debian, run `sudo apt-get install %s`", names[0], pkg)
	}
	err := withProgress(pkg, func() error {
		_, err := workspace.Output(workspace.Command(ctx, "", []string{"DEBIAN_FRONTEND=noninteractive"},
			"sh", "-c", "apt-get update && apt-get install -y --no-install-recommends "+pkg))
		return err
	})
	if err != nil {
		return "", err
	}
	return exec.LookPath(names[0])
}

// PathWith is a PATH setting that has dirs first.
func PathWith(dirs ...string) string {
	return "PATH=" + strings.Join(append(dirs, os.Getenv("PATH")), string(os.PathListSeparator))
}

var errNoMicromamba = errors.New(
	"micromamba is not on PATH; install it as https://mamba.readthedocs.io describes (on macOS, `brew install micromamba`), and run this again",
)

func conda(ctx context.Context, name string, specs ...string) (string, error) {
	dir, err := once(ctx, name, specs, func(dir string) error {
		if _, err := exec.LookPath("micromamba"); err != nil {
			return errNoMicromamba
		}
		args := []string{
			"create",
			"--yes",
			"--quiet",
			"--prefix",
			dir,
			"--override-channels",
			"--channel",
			"conda-forge",
		}
		_, err := workspace.Output(workspace.Command(ctx, "", nil, "micromamba", append(args, specs...)...))
		return err
	})
	return filepath.Join(dir, "bin"), err
}

// npm installs packages, and then lets arrange, if there is one, move them about.
func npm(ctx context.Context, name string, specs []string, arrange func(modules string) error) (string, error) {
	node, err := Node(ctx)
	if err != nil {
		return "", err
	}
	dir, err := once(ctx, name, specs, func(dir string) error {
		// The host's install script must not find the user's own OpenClaw.
		env := []string{PathWith(node), "OPENCLAW_STATE_DIR=" + filepath.Join(dir, "state")}
		args := []string{"install", "--prefix", dir, "--no-audit", "--no-fund"}
		_, err := workspace.Output(
			workspace.Command(ctx, "", env, filepath.Join(node, "npm"), append(args, specs...)...),
		)
		if err != nil || arrange == nil {
			return err
		}
		return arrange(filepath.Join(dir, "node_modules"))
	})
	return filepath.Join(dir, "node_modules"), err
}

// once fills a folder of the cache unless it is complete already. A fetch that
// was cut short starts over, and of two at the same time one waits.
func once(ctx context.Context, name string, specs []string, fill func(dir string) error) (string, error) {
	cache, err := Cache()
	if err != nil {
		return "", err
	}
	what := strings.Join(specs, " ")
	dir := filepath.Join(cache, fmt.Sprintf("%s-%.4x", name, sha256.Sum256([]byte(what))))
	if err := os.MkdirAll(cache, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(dir + ".lock")
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return "", err
	}
	defer lock.Close()
	done := filepath.Join(dir, ".complete")
	if _, err := os.Stat(done); err == nil {
		return dir, nil
	}
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	if err := withProgress(what+" into "+dir, func() error { return fill(dir) }); err != nil {
		return "", fmt.Errorf("fetching %s: %w", what, err)
	}
	return dir, os.WriteFile(done, nil, 0o644)
}

func withProgress(what string, fetch func() error) error {
	fmt.Fprintln(Progress, "fetching", what)
	began, result := time.Now(), make(chan error)
	go func() { result <- fetch() }()
	for {
		select {
		case err := <-result:
			return err
		case <-time.After(10 * time.Second):
			fmt.Fprintf(Progress, "  still fetching, %s so far\n", time.Since(began).Round(time.Second))
		}
	}
}
