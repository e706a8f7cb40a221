// Package toolchain fetches the programs that the demo and the checks need into
// the user's cache folder, once, from conda-forge and npm.
package toolchain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/clawcrew/clawcrew/tools/bridge/doctor"
)

// Progress is where a fetch says what it is doing.
var Progress io.Writer = os.Stderr

// hostVariable names an exact OpenClaw version to use in place of the tested one.
const hostVariable = "CLAWCREW_HOST_VERSION"

// Cache returns the folder that holds everything fetched.
func Cache() (string, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("find a folder for fetched programs: %w", err)
	}
	return filepath.Join(dir, "clawcrew"), nil
}

// Moto returns the folder with moto_server.
func Moto(ctx context.Context) (string, error) { return conda(ctx, "moto", "moto=5.1.22") }

// Gitea returns a folder with only gitea in it. The folder that it comes in has a git too, which on PATH would hide the user's.
func Gitea(ctx context.Context) (string, error) {
	bin, err := conda(ctx, "gitea", "gitea=1.25")
	if err != nil {
		return "", err
	}
	return linkAlone(bin, "gitea")
}

// NewGit returns a folder with only a recent git in it, for the tests that also run on that. Nothing else has it on PATH.
func NewGit(ctx context.Context) (string, error) {
	bin, err := conda(ctx, "git", "git=2.56")
	if err != nil {
		return "", err
	}
	return linkAlone(bin, "git")
}

// linkAlone returns a folder that has a link to one of the programs in bin, and nothing else.
func linkAlone(bin, program string) (string, error) {
	alone := filepath.Join(filepath.Dir(bin), "alone")
	if err := os.MkdirAll(alone, 0o755); err != nil {
		return "", fmt.Errorf("make a folder for %s: %w", program, err)
	}
	err := os.Symlink(filepath.Join(bin, program), filepath.Join(alone, program))
	if err != nil && !errors.Is(err, os.ErrExist) {
		return "", fmt.Errorf("link %s: %w", program, err)
	}
	return alone, nil
}

// Ripgrep returns the folder with rg, which a benchmark compares with.
func Ripgrep(ctx context.Context) (string, error) { return conda(ctx, "ripgrep", "ripgrep>=14") }

// Linters returns the folder with golangci-lint and actionlint.
func Linters(ctx context.Context) (string, error) {
	return conda(ctx, "linters", "golangci-lint=2.12", "actionlint=1.7")
}

// HostVersion returns the OpenClaw release that Host fetches.
func HostVersion() string { return cmp.Or(os.Getenv(hostVariable), doctor.TestedHost) }

// Host returns a node_modules folder with OpenClaw and its Slack channel.
func Host(ctx context.Context) (string, error) {
	return npm(ctx, "host", []string{"openclaw@" + HostVersion(), "@openclaw/slack@" + HostVersion()}, bundle("slack"))
}

// HostWithRuntimes returns a node_modules folder with OpenClaw, Claude Code, and the host's plugin for Codex,
// which brings that program.
func HostWithRuntimes(ctx context.Context) (string, error) {
	specs := []string{"openclaw@" + HostVersion(), "@openclaw/codex@2026.9.5", "@anthropic-ai/claude-code@2.1.358"}
	return npm(ctx, "runtimes", specs, bundle("codex"))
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

// JSLinters returns a node_modules folder with Prettier, ESLint and TypeScript.
func JSLinters(ctx context.Context) (string, error) {
	specs := []string{
		"prettier@3.10.3",
		"eslint@10.17.0",
		"@eslint/js@10.0.1",
		"globals@17.15.1",
		"typescript@7.1.2",
		"@types/node@24",
	}
	return npm(ctx, "js-linters", specs, nil)
}

// Chromium returns the browser's path.
func Chromium(ctx context.Context) (string, error) {
	return debian(ctx, "chromium", "chromium", "chromium-browser", "google-chrome")
}

// GitTools makes sure of the programs that the tests of repositories use beside git, and returns ssh-keygen's path.
func GitTools(ctx context.Context) (string, error) {
	// All are looked for, so that one error names all that are missing.
	_, lfsErr := debian(ctx, "git-lfs", "git-lfs")
	_, makeErr := debian(ctx, "make", "make")
	keygen, keygenErr := debian(ctx, "openssh-client", "ssh-keygen")
	var bubblewrapErr error
	if runtime.GOOS == "linux" {
		_, bubblewrapErr = debian(ctx, "bubblewrap", "bwrap")
	}
	return keygen, errors.Join(lfsErr, makeErr, keygenErr, bubblewrapErr)
}

// Builders returns the folders with the build tools that tests run confined, besides Go and make:
// Node, pnpm, Jest, Vitest, Mocha, AVA, Bun, Python with pytest, and Cargo with nextest. It also makes sure of RSpec.
func Builders(ctx context.Context) ([]string, error) {
	node, err := Node(ctx)
	if err != nil {
		return nil, err
	}
	modules, err := npm(ctx, "builders", []string{"pnpm@10", "jest@30", "vitest@4"}, nil)
	if err != nil {
		return nil, err
	}
	python, err := conda(ctx, "pytest", "python=3.12", "pip", "pytest")
	if err != nil {
		return nil, err
	}
	rust, err := cargo(ctx)
	if err != nil {
		return nil, err
	}
	runners, err := npm(ctx, "runners", []string{"mocha@12", "ava@7", "bun@1.5"}, nil)
	if err != nil {
		return nil, err
	}
	nextest, err := conda(ctx, "nextest", "cargo-nextest=0.9")
	if err != nil {
		return nil, err
	}
	if _, err := debian(ctx, "ruby-rspec", "rspec"); err != nil {
		return nil, err
	}
	others, err := otherPrograms(ctx)
	if err != nil {
		return nil, err
	}
	return []string{
		node,
		filepath.Join(modules, ".bin"),
		filepath.Join(runners, ".bin"),
		python,
		rust,
		nextest,
		others,
	}, nil
}

// otherPrograms returns the folder with mise and Redis, which tests run confined too. It also makes sure of Maven.
func otherPrograms(ctx context.Context) (string, error) {
	if _, err := debian(ctx, "maven", "mvn"); err != nil {
		return "", err
	}
	return conda(ctx, "others", "mise=2026.4", "redis-server>=7")
}

// cargo returns the folder with the user's own Cargo, or else with a fetched one.
func cargo(ctx context.Context) (string, error) {
	if path, err := exec.LookPath("cargo"); err == nil {
		return filepath.Dir(path), nil
	}
	return conda(ctx, "rust", "rust")
}

// PathWith returns a PATH setting that has dirs first.
func PathWith(dirs ...string) string {
	return "PATH=" + strings.Join(append(dirs, os.Getenv("PATH")), string(os.PathListSeparator))
}
