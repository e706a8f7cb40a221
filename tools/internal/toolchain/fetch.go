package toolchain

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/clawcrew/clawcrew/tools/internal/workspace"
)

// apt refuses to run twice at once.
var apt sync.Mutex

// debian returns the path of a program that goes by one of some names.
// Where the program is missing, it installs a package, which takes root.
func debian(ctx context.Context, pkg string, names ...string) (string, error) {
	apt.Lock()
	defer apt.Unlock()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	_, noApt := exec.LookPath("apt-get")
	if noApt != nil || os.Geteuid() != 0 {
		return "", fmt.Errorf("the tests need %s on PATH; on Debian, run `sudo apt-get install %s`", names[0], pkg)
	}
	err := withProgress(pkg, func() error {
		env := []string{"DEBIAN_FRONTEND=noninteractive"}
		script := "apt-get update && apt-get install -y --no-install-recommends " + pkg
		_, err := workspace.Output(workspace.Command(ctx, "", env, "sh", "-c", script))
		return err
	})
	if err != nil {
		return "", err
	}
	return exec.LookPath(names[0])
}

var errNoMicromamba = errors.New(
	"micromamba is not on PATH; install it as https://mamba.readthedocs.io describes (on macOS, `brew install micromamba`), and run this again",
)

// conda installs packages of conda-forge, and returns the folder with their programs.
func conda(ctx context.Context, name string, specs ...string) (string, error) {
	dir, err := once(ctx, name, specs, func(dir string) error {
		if _, err := exec.LookPath("micromamba"); err != nil {
			return errNoMicromamba
		}
		args := []string{"create", "--yes", "--quiet", "--prefix", dir}
		args = append(args, "--override-channels", "--channel", "conda-forge")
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
		install := workspace.Command(ctx, "", env, filepath.Join(node, "npm"), append(args, specs...)...)
		if _, err := workspace.Output(install); err != nil {
			return err
		}
		if arrange == nil {
			return nil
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
		return "", fmt.Errorf("make the cache: %w", err)
	}
	lock := flock.New(dir + ".lock")
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return "", fmt.Errorf("wait for another fetch of %s: %w", what, err)
	}
	defer lock.Close()
	done := filepath.Join(dir, ".complete")
	if _, err := os.Stat(done); err == nil {
		return dir, nil
	}
	if err := os.RemoveAll(dir); err != nil {
		return "", fmt.Errorf("remove an unfinished fetch: %w", err)
	}
	if err := withProgress(what+" into "+dir, func() error { return fill(dir) }); err != nil {
		return "", fmt.Errorf("fetching %s: %w", what, err)
	}
	return dir, os.WriteFile(done, nil, 0o644)
}

func withProgress(what string, fetch func() error) error {
	fmt.Fprintln(Progress, "fetching", what)
	began := time.Now()
	result := make(chan error)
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
