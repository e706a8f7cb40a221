package spawnagent

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/tools/e2e/suite"
	"github.com/clawcrew/clawcrew/tools/internal/rig"
	"github.com/clawcrew/clawcrew/tools/internal/toolchain"
)

// writeSources writes files of about 3 kB, 25 to a folder. One in 200 has what is sought.
func writeSources(b *testing.B, dir string, from, to int) {
	words := strings.Fields(
		"func return err nil if for range ctx context.Context string Handler request := { } ( ) value retry log 404 // the",
	)
	random := rand.New(rand.NewPCG(1, uint64(from)))
	for i := from; i < to; i++ {
		var text strings.Builder
		for word := range 600 {
			text.WriteString(words[random.IntN(len(words))] + []string{"\n", " "}[min(word%8, 1)])
		}
		if i%200 == 0 {
			text.WriteString("\nfunc parseDeadline(2026-12-26)\n")
		}
		writeFile(
			b,
			filepath.Join(dir, fmt.Sprint("module", i/1000), fmt.Sprint("package", i/25), fmt.Sprint("file", i, ".go")),
			text.String(),
		)
	}
}

// The targets are 5 times ripgrep's time, and memory that does not grow with the number of files.
func BenchmarkSearch(b *testing.B) {
	programs, err := toolchain.Ripgrep(b.Context())
	suite.Must(b, err)
	r, dir, have := rig.New(b, "spawnagent", nil, nil), b.TempDir(), 0
	suite.Must(b, exec.Command("git", "init", "--quiet", dir).Run())
	writeFile(b, filepath.Join(dir, ".gitignore"), "node_modules/\n/dist\n*.log\n*.test\n.env*\n**/coverage/\n")
	writeBinding(b, r.StateDir, childKey(0))
	child := object{"sessionKey": childKey(0), "workspaceDir": dir}
	r.Run(b, rig.Use{Hook: "before_model_resolve", Context: child}, 1)
	r.Run(b, rig.Use{Hook: "before_prompt_build", Context: child}, 1)

	for _, count := range []int{10_000, 100_000} {
		writeSources(b, dir, have, count)
		have = count
		for _, c := range [][2]string{{"text", "parseDeadline"}, {"regexp", `(?i)func \w+(deadline|timeout)\(`}, {"classes", `\d{4}\W\d\d\W`}} {
			b.Run(fmt.Sprintf("%s/files=%d", c[0], count), func(b *testing.B) {
				var ratios, times []float64
				for b.Loop() {
					began := time.Now()
					found, err := exec.Command(filepath.Join(programs, "rg"), "--no-config", "--line-number", c[1], dir).
						Output()
					ripgrep := time.Since(began).Seconds() * 1000
					suite.Must(b, err)
					answer, ours := r.Run(
						b,
						rig.Use{Tool: "workspace_search", Input: object{"pattern": c[1], "limit": 10}, Context: child},
						1,
					)
					suite.Holds(b, answer, fmt.Sprintf("Results 1 to 10 of %d.", strings.Count(string(found), "\n")))
					ratios, times = append(ratios, ours/ripgrep), append(times, ours)
				}
				b.ReportMetric(slices.Sorted(slices.Values(ratios))[len(ratios)/2], "x-ripgrep")
				b.ReportMetric(slices.Sorted(slices.Values(times))[len(times)/2], "median-ms")
				b.ReportMetric(r.Resident(b), "MB")
			})
		}
	}
}
