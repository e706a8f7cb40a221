package check

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/clawcrew/clawcrew/tools/internal/toolchain"
	"github.com/clawcrew/clawcrew/tools/internal/workspace"
)

// lintGo includes go vet, which golangci-lint runs as govet.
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
	linters, linterErr := toolchain.Linters(ctx)
	files, err := filepath.Glob(filepath.Join(r.root, ".github", "workflows", "*.yml"))
	if err := errors.Join(linterErr, err); err != nil {
		return err
	}
	return r.stream(ctx, nil, filepath.Join(linters, "actionlint"), files...)
}

// lintJS runs ESLint, and checks the JSDoc types against the host's own.
func (r *run) lintJS(ctx context.Context) error {
	node, nodeErr := toolchain.Node(ctx)
	host, hostErr := toolchain.Host(ctx)
	linters, linterErr := toolchain.JSLinters(ctx)
	if err := errors.Join(nodeErr, hostErr, linterErr); err != nil {
		return err
	}
	// Both programs, and editors, look for packages in a node_modules at the root.
	for name, from := range map[string]string{"openclaw": host, "@eslint/js": linters, "globals": linters, "@types/node": linters} {
		if err := relink(filepath.Join(from, name), filepath.Join(r.root, "node_modules", name)); err != nil {
			return err
		}
	}
	env := []string{toolchain.PathWith(node)}
	return errors.Join(
		r.stream(ctx, env, filepath.Join(linters, ".bin", "eslint"), "--max-warnings=0", "."),
		r.stream(ctx, env, filepath.Join(linters, ".bin", "tsc"), "--project", "."))
}

func relink(target, link string) error {
	if err := os.Remove(link); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return errors.Join(os.MkdirAll(filepath.Dir(link), 0o755), os.Symlink(target, link))
}
