// Package bench runs every benchmark, and sets the figures against their targets.
package bench

import (
	"context"
	"fmt"
	"io"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/clawcrew/clawcrew/tools/internal/workspace"
)

// Run runs the benchmarks, one package at a time, showing them on progress. It
// then prints the table. A missed target is marked, and is no error.
func Run(ctx context.Context, out, progress io.Writer) error {
	root, err := workspace.Root()
	if err != nil {
		return err
	}
	var output strings.Builder
	env := append(workspace.BuildEnv(), "AWS_EC2_METADATA_DISABLED=true")
	cmd := workspace.Command(ctx, root, env, "go", "test", "-run=^$", "-bench=.", "-p=1", "-timeout=45m", "work")
	cmd.Stdout = io.MultiWriter(&output, progress)
	cmd.Stderr = progress
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("a benchmark failed: %w", err)
	}
	return report(out, parse(output.String()), targets)
}

// figures are results by "package Name unit", such as "headcrab WrapHook/kB=1 median-ms".
type figures map[string]float64

var (
	resultLine = regexp.MustCompile(`^Benchmark(\S+?)(?:-\d+)?\s+\d+\s+(.*)`)
	metric     = regexp.MustCompile(`(-?[\d.]+) (\S+)`)
)

// parse reads the output of `go test -bench`.
func parse(output string) figures {
	found := figures{}
	pkg := ""
	for line := range strings.Lines(output) {
		if name, ok := strings.CutPrefix(line, "pkg: "); ok {
			pkg = path.Base(strings.TrimSpace(name))
			continue
		}
		result := resultLine.FindStringSubmatch(line)
		if result == nil {
			continue
		}
		benchmark, metrics := result[1], result[2]
		for _, match := range metric.FindAllStringSubmatch(metrics, -1) {
			number, unit := match[1], match[2]
			if value, err := strconv.ParseFloat(number, 64); err == nil {
				found[pkg+" "+benchmark+" "+unit] = value
			}
		}
	}
	return found
}
