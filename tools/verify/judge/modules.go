package judge

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/results"
	"github.com/clawcrew/clawcrew/core/text"
)

// uncheckedModules flags Go code in a module below the top one, which ./... leaves out, if no package of that
// module has given a result.
func (w *weighing) uncheckedModules(ctx context.Context) (flags []proof.Flag, err error) {
	if !slices.Contains(w.evidence.Change.Runners, results.Go) {
		return nil, nil
	}
	files, err := w.Store.Files(ctx, w.tree)
	if err != nil {
		return nil, err
	}
	checked := map[string]bool{".": true}
	for _, e := range w.edits {
		if !isGoSource(e.Path) {
			continue
		}
		module := enclosingModule(files, e.Path)
		if _, known := checked[module]; !known {
			checked[module] = w.gaveResults(ctx, files, module)
		}
		if !checked[module] {
			reason := "is in the Go module " + text.Line(module, 100) + ", which no check tests"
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

// gaveResults reports whether go test has reported on a package that can only be this module's.
func (w *weighing) gaveResults(ctx context.Context, files map[string]bool, module string) bool {
	ofTop := w.packagesOf(ctx, files, ".")
	for importPath := range w.packagesOf(ctx, files, module) {
		if w.evidence.Change.Packages[importPath] && !ofTop[importPath] {
			return true
		}
	}
	return false
}

var moduleLine = regexp.MustCompile(`(?m)^\s*module[\s(]+"?([^\s"]+)`)

// packagesOf returns the import paths of the packages of the module in a folder.
func (w *weighing) packagesOf(ctx context.Context, files map[string]bool, module string) map[string]bool {
	found := moduleLine.FindStringSubmatch(w.Store.File(ctx, w.tree, path.Join(module, "go.mod"), 64<<10))
	if found == nil {
		return nil
	}
	packages := map[string]bool{}
	for file := range files {
		if isGoSource(file) && enclosingModule(files, file) == module {
			within := strings.TrimPrefix(file, module+"/")
			packages[path.Join(found[1], path.Dir(within))] = true
		}
	}
	return packages
}
