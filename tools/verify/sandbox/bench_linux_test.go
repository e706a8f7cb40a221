package sandbox

import (
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"
)

// BenchmarkCost runs each line with and without confinement, in alternation. The launcher is the plugin's real binary.
func BenchmarkCost(b *testing.B) {
	m := machine{TB: b, root: b.TempDir()}
	if out, err := exec.Command("go", "build", "-o", m.path("launcher"), "../../../fleetmind/cmd/fleetmind-delegation").
		CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	m.write(
		map[string]string{
			"p/go.mod":    "module p\n",
			"p/p_test.go": `package p; import "testing"; func TestP(t *testing.T) { t.TempDir() }`,
		},
	)
	self, err := os.Executable()
	must(b, err)
	for _, with := range mechanisms {
		for size, paths := range map[string]int{"paths=1": 1, "paths=10": 10} {
			scope := Scope{Folder: m.path("p"), Cache: m.path("cache"), Path: os.Getenv("PATH")}
			for range paths {
				scope.Read = append(scope.Read, b.TempDir())
			}
			m := m.open(with, scope)
			compare := func(line string) (bare, confined float64) {
				var times [2][]float64
				for range 15 {
					inside, outside := m.shell(line), exec.Command("/bin/sh", "-c", line)
					inside.Args[slices.Index(inside.Args, self)], outside.Dir, outside.Env = m.path(
						"launcher",
					), m.Folder, m.Env
					for i, cmd := range []*exec.Cmd{outside, inside} {
						began := time.Now()
						must(b, cmd.Run())
						times[i] = append(times[i], time.Since(began).Seconds()*1000)
					}
				}
				return slices.Sorted(slices.Values(times[0]))[7], slices.Sorted(slices.Values(times[1]))[7]
			}
			b.Run(with.Name+"/"+size, func(b *testing.B) {
				for b.Loop() {
					bare, confined := compare("true")
					b.ReportMetric(confined-bare, "ms/command")
					bare, confined = compare("go test -count=1 .")
					b.ReportMetric(100*(confined/bare-1), "%/go-test")
				}
			})
		}
	}
}
