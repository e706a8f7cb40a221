package judge

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/results"
	"github.com/clawcrew/clawcrew/core/text"
)

// uncheckedModules flags Go code in a module below the top one, which ./... leaves out, unless a check names it.
func (w *weighing) uncheckedModules(ctx context.Context) (flags []proof.Flag, err error) {
	if !slices.Contains(w.evidence.Change.Runners, results.Go) {
		return nil, nil
	}
	files, err := w.Store.Files(ctx, w.tree)
	if err != nil {
		return nil, err
	}
	for _, e := range w.edits {
		module := enclosingModule(files, e.Path)
		if isGoSource(e.Path) && module != "." && !w.checksName(ctx, module) {
			reason := "is in the Go module " + text.Line(module, 100) + ", which no check names"
			flags = append(flags, proof.Flag{Kind: proof.UncheckedCode, Path: e.Path, Reason: reason})
		}
	}
	return flags, nil
}

func isGoSource(file string) bool {
	return strings.HasSuffix(file, ".go") && !strings.Contains(file, "testdata/")
}

// enclosingModule returns the nearest folder above a file that has a go.mod, or ".".
func enclosingModule(files map[string]bool, file string) string {
	dir := path.Dir(file)
	for dir != "." && !files[dir+"/go.mod"] {
		dir = path.Dir(dir)
	}
	return dir
}

func (w *weighing) checksName(ctx context.Context, module string) bool {
	checks := strings.Join(w.Policy.Checks, " ")
	if strings.Contains(checks, module) {
		return true
	}
	workspace := w.Store.File(ctx, w.tree, "go.work", 64<<10)
	return strings.Contains(checks, " work") && strings.Contains(workspace, module)
}
