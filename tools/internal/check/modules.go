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
func (r *run) checkModules(ctx context.Context) (err error) {
	var files []string
	alone := append(workspace.BuildEnv(), "GOWORK=off", rareGC)
	for _, module := range r.modules() {
		dir := filepath.Join(r.root, module)
		files = append(files, filepath.Join(dir, "go.mod"), filepath.Join(dir, "go.sum"))
		_, tidyErr := workspace.Output(workspace.Command(ctx, dir, alone, "go", "mod", "tidy", "-diff"))
		_, buildErr := workspace.Output(workspace.Command(ctx, dir, alone, "go", "build", "-o", os.DevNull, "./..."))
		if failure := errors.Join(tidyErr, buildErr); failure != nil {
			err = errors.Join(err, fmt.Errorf("in %s: %w", module, failure))
		}
	}
	return errors.Join(
		err,
		unchangedBy("go work sync", files, func() error { return r.stream(ctx, nil, "go", "work", "sync") }),
	)
}

// unchangedBy fails if a command changes one of the files, and puts that file back.
func unchangedBy(name string, files []string, command func() error) (err error) {
	before := map[string][]byte{}
	for _, file := range files {
		if before[file], err = os.ReadFile(file); err != nil {
			return err
		}
	}
	err = command()
	for _, file := range files {
		if after, readErr := os.ReadFile(file); readErr != nil || !bytes.Equal(after, before[file]) {
			err = errors.Join(
				err,
				fmt.Errorf("`%s` changes %s; run it and commit", name, file),
				os.WriteFile(file, before[file], 0o644),
			)
		}
	}
	return err
}
