package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"
)

// launcherPackage is the program that users run as the launcher. Its size is part of what each command costs.
const launcherPackage = "github.com/clawcrew/clawcrew/fleetmind/cmd/fleetmind-delegation"

// BenchmarkCost runs each script with and without confinement, in alternation.
func BenchmarkCost(b *testing.B) {
	m := machine{TB: b, root: b.TempDir()}
	out, err := exec.Command("go", "build", "-o", m.path("launcher"), launcherPackage).CombinedOutput()
	if err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	m.write(map[string]string{
		"p/go.mod":    "module p\n",
		"p/p_test.go": `package p; import "testing"; func TestP(t *testing.T) { t.TempDir() }`,
	})
	for _, mechanism := range mechanisms {
		for _, paths := range []int{1, 10} {
			scope := Scope{Folder: m.path("p"), Cache: m.path("cache"), Path: os.Getenv("PATH")}
			for range paths {
				scope.Read = append(scope.Read, b.TempDir())
			}
			m := m.withCell(mechanism, scope)
			b.Run(fmt.Sprintf("%s/paths=%d", mechanism.Name, paths), func(b *testing.B) {
				for b.Loop() {
					bare, confined := medianTimes(b, m, "true")
					b.ReportMetric(confined-bare, "ms/command")
					bare, confined = medianTimes(b, m, "go test -count=1 .")
					b.ReportMetric(100*(confined/bare-1), "%/go-test")
				}
			})
		}
	}
}

// medianTimes returns how many milliseconds a script takes outside the machine's cell, and in it.
func medianTimes(b *testing.B, m machine, script string) (bare, confined float64) {
	self, err := os.Executable()
	must(b, err)
	var bareTimes, confinedTimes []float64
	for range 15 {
		outside := exec.Command("/bin/sh", "-c", script)
		outside.Dir = m.Folder
		outside.Env = m.Env
		bareTimes = append(bareTimes, milliseconds(b, outside))

		inside := m.shell(script)
		inside.Args[slices.Index(inside.Args, self)] = m.path("launcher")
		confinedTimes = append(confinedTimes, milliseconds(b, inside))
	}
	return median(bareTimes), median(confinedTimes)
}

func milliseconds(b *testing.B, cmd *exec.Cmd) float64 {
	began := time.Now()
	must(b, cmd.Run())
	return time.Since(began).Seconds() * 1000
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
