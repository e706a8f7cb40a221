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
	cmd := workspace.Command(ctx, root, append(workspace.BuildEnv(), "AWS_EC2_METADATA_DISABLED=true"),
		"go", "test", "-run=^$", "-bench=.", "-p=1", "-timeout=45m", "work")
	cmd.Stdout, cmd.Stderr = io.MultiWriter(&output, progress), progress
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("a benchmark failed: %w", err)
	}
	return report(out, parse(output.String()), targets)
}

// figures are results by "package Name unit", such as "headcrab WrapHook/kB=1 median-ms".
type figures map[string]float64

var (
	result = regexp.MustCompile(`^Benchmark(\S+?)(?:-\d+)?\s+\d+\s+(.*)`)
	metric = regexp.MustCompile(`(-?[\d.]+) (\S+)`)
)

func parse(output string) figures {
	found, pkg := figures{}, ""
	for line := range strings.Lines(output) {
		if name, ok := strings.CutPrefix(line, "pkg: "); ok {
			pkg = path.Base(strings.TrimSpace(name))
		} else if parts := result.FindStringSubmatch(line); parts != nil {
			for _, m := range metric.FindAllStringSubmatch(parts[2], -1) {
				if value, err := strconv.ParseFloat(m[1], 64); err == nil {
					found[pkg+" "+parts[1]+" "+m[2]] = value
				}
			}
		}
	}
	return found
}

func report(out io.Writer, found figures, targets []target) error {
	var missing []string
	get := func(key string) float64 {
		value, ok := found[key]
		if !ok {
			missing = append(missing, key)
		}
		return value
	}
	fmt.Fprintln(out, "| What | Size | Target | Measured | At ten times the size |\n|---|---|---|---|---|")
	for _, t := range targets {
		usual, tenfold := get(fmt.Sprintf(t.figure, t.size)), get(fmt.Sprintf(t.figure, t.size*10))
		goal, tenfoldLimit := fmt.Sprint(t.limit, " ", t.unit), t.limit
		if t.limit == noLimit {
			goal = "None; in " + t.unit
		} else if t.growth > 0 {
			goal, tenfoldLimit = fmt.Sprintf("%s, then %v times that", goal, t.growth), usual*t.growth
		}
		fmt.Fprintf(
			out,
			"| %s | %d %s | %s | %s | %s |\n",
			t.what,
			t.size,
			t.of,
			goal,
			mark(usual, t.limit),
			mark(tenfold, tenfoldLimit),
		)
	}
	without, with, hook := get(
		"demo Turn ms-without",
	), get(
		"demo Turn ms-with",
	), get(
		"headcrab ReminderHook/messages=100 median-ms",
	)
	fmt.Fprintf(
		out,
		"\nA real turn takes %.0f ms without the plugins and %.0f ms with all three. One hook's round trip is %.3f%% of that.\n",
		without,
		with,
		100*hook/with,
	)
	fmt.Fprintf(
		out,
		"\nOf %.0f children each, `cleanup: delete` left %.0f sessions of `spawn_agent` and %.0f of `sessions_spawn`.\n",
		get(
			"spawnagent Cleanup children-of-each",
		),
		get("spawnagent Cleanup left-by-spawn_agent"),
		get("spawnagent Cleanup left-by-sessions_spawn"),
	)
	fmt.Fprintf(
		out,
		"\nThe store of a repository of 10,000 files takes %.2g s and %.0f MB to make. After 100 tasks have landed, it holds %.0f refs, files or objects for them.\n",
		get(
			"engine Repository/files=10000 s/store",
		),
		get("engine Repository/files=10000 MB/store"),
		get("engine StoreAfterTasks left"),
	)
	table := func(title string, targets []single) {
		fmt.Fprintf(out, "\n| %s | Target | Measured |\n|---|---|---|\n", title)
		for _, t := range targets {
			fmt.Fprintf(out, "| %s | %v | %s |\n", t.what, t.limit, mark(get(t.figure), t.limit))
		}
	}
	table("Proof and the queue", proofTargets)
	table("The night run", nightTargets)
	fmt.Fprintf(
		out,
		"| Violations, with the checks turned off | Some | %.0f |\n",
		get("night Night/unchecked violations"),
	)
	fmt.Fprintf(
		out,
		"| The longest wait for a worker that is at its `concurrency`, in s | None | %.3g |\n",
		get("night Night/calm s/longest-wait"),
	)
	fmt.Fprintf(
		out,
		"| From a landing until the host first calls the next task's model, median, in s | None | %.3g |\n",
		get("night Night/calm s/first-call"),
	)
	if missing != nil {
		return fmt.Errorf("no benchmark reported %q", missing)
	}
	return nil
}

func mark(value, limit float64) string {
	text := strconv.FormatFloat(value, 'g', 3, 64)
	if value >= 1000 {
		text = strconv.FormatFloat(value, 'f', 0, 64)
	}
	if value > limit {
		return "**" + text + ", a miss**"
	}
	return text
}
