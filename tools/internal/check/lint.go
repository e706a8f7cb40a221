package check

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/clawcrew/clawcrew/tools/internal/toolchain"
	"github.com/clawcrew/clawcrew/tools/internal/workspace"
)

// lintGo includes go vet, and fails on a file that gofmt or golines would change.
func (r *run) lintGo(ctx context.Context) error {
	linters, err := toolchain.Linters(ctx)
	if err != nil {
		return err
	}
	args := []string{"run", "--allow-parallel-runners"}
	for _, module := range r.modules() {
		args = append(args, "./"+module+"/...")
	}
	return r.stream(ctx, workspace.BuildEnv(), filepath.Join(linters, "golangci-lint"), args...)
}

func (r *run) lintWorkflows(ctx context.Context) error {
	linters, err := toolchain.Linters(ctx)
	if err != nil {
		return err
	}
	files, err := filepath.Glob(filepath.Join(r.root, ".github", "workflows", "*.yml"))
	if err != nil {
		return fmt.Errorf("list the workflows: %w", err)
	}
	return r.stream(ctx, nil, filepath.Join(linters, "actionlint"), files...)
}

// lintJS runs Prettier and ESLint, and checks the JSDoc types against the host's own.
func (r *run) lintJS(ctx context.Context) error {
	node, err := toolchain.Node(ctx)
	if err != nil {
		return err
	}
	linters, err := toolchain.JSLinters(ctx)
	if err != nil {
		return err
	}
	if err := r.linkPackages(ctx, linters); err != nil {
		return err
	}

	// Each runs whatever the others find, so that one run shows everything.
	var failures []error
	for _, command := range [][]string{
		{"prettier", "--check", "--log-level=warn", "**/*.{js,cjs,mjs}"},
		{"eslint", "--max-warnings=0", "."},
		{"tsc", "--project", "."},
	} {
		program := filepath.Join(linters, ".bin", command[0])
		failures = append(failures, r.stream(ctx, []string{toolchain.PathWith(node)}, program, command[1:]...))
	}
	return errors.Join(failures...)
}

// linkPackages fills the node_modules at the root, where the linters and editors look for packages.
func (r *run) linkPackages(ctx context.Context, linters string) error {
	host, err := toolchain.Host(ctx)
	if err != nil {
		return err
	}
	sources := map[string]string{"openclaw": host, "@eslint/js": linters, "globals": linters, "@types/node": linters}
	for name, source := range sources {
		if err := relink(filepath.Join(source, name), filepath.Join(r.root, "node_modules", name)); err != nil {
			return fmt.Errorf("link the package %s: %w", name, err)
		}
	}
	return nil
}

func relink(target, link string) error {
	if err := os.Remove(link); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(link), 0o755); err != nil {
		return err
	}
	return os.Symlink(target, link)
}
