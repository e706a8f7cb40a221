package check

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/clawcrew/clawcrew/tools/internal/workspace"
)

// checkModules makes sure that each module is tidy, in step with the others, and builds without them.
func (r *run) checkModules(ctx context.Context) error {
	var failures []error
	var files []string
	for _, module := range r.modules() {
		dir := filepath.Join(r.root, module)
		files = append(files, filepath.Join(dir, "go.mod"), filepath.Join(dir, "go.sum"))
		if err := checkAlone(ctx, dir); err != nil {
			failures = append(failures, fmt.Errorf("in %s: %w", module, err))
		}
	}
	sync := func() error { return r.stream(ctx, nil, "go", "work", "sync") }
	failures = append(failures, unchangedBy("go work sync", files, sync))
	return errors.Join(failures...)
}

// checkAlone checks a module as it is outside the workspace.
func checkAlone(ctx context.Context, dir string) error {
	env := append(workspace.BuildEnv(), "GOWORK=off", rareGC)
	_, untidy := workspace.Output(workspace.Command(ctx, dir, env, "go", "mod", "tidy", "-diff"))
	_, broken := workspace.Output(workspace.Command(ctx, dir, env, "go", "build", "-o", os.DevNull, "./..."))
	return errors.Join(untidy, broken)
}

// unchangedBy fails if a command changes one of the files, and puts that file back.
func unchangedBy(name string, files []string, command func() error) error {
	before := map[string][]byte{}
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		before[file] = content
	}

	// A command that fails may have changed files too.
	failures := []error{command()}
	for _, file := range files {
		after, err := os.ReadFile(file)
		if err == nil && bytes.Equal(after, before[file]) {
			continue
		}
		failures = append(failures, fmt.Errorf("`%s` changes %s; run it and commit", name, file))
		if err := os.WriteFile(file, before[file], 0o644); err != nil {
			failures = append(failures, fmt.Errorf("put the file back: %w", err))
		}
	}
	return errors.Join(failures...)
}
