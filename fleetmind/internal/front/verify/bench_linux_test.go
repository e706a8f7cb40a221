package verify_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// BenchmarkVerify reports how much longer the real binary takes than the commands that it runs. The change
// has code and tests, so the commands run on three copies. Each run has a new change, and the same base.
func BenchmarkVerify(b *testing.B) {
	p := newPerson(b, goModule)
	p.program = filepath.Join(b.TempDir(), "fleetmind-delegation")
	must(b, exec.Command("go", "build", "-o", p.program, "../../../cmd/fleetmind-delegation").Run())
	p.sh("git switch -qc topic\n" + goChange)

	// Each command notes its own start and end, so starting it in a cell counts as our time.
	clock := filepath.Join(b.TempDir(), "clock")
	timed := func(command string) string {
		return fmt.Sprintf(
			"date +%%s%%N >> %[1]s; %[2]s; status=$?; date +%%s%%N >> %[1]s; exit $status",
			clock,
			command,
		)
	}
	args := []string{
		"main..topic", "--mutants=0", "--write-path", filepath.Dir(clock),
		"--setup", timed("go mod download"), "--check", timed("go vet ./..."), "--check", timed("go test ./..."),
	}
	var added []time.Duration
	for i := range 8 {
		p.sh(fmt.Sprintf("echo '// Version %d.' >> clamp.go; git add -A; git commit -qm Change", i))
		must(b, os.WriteFile(clock, nil, 0o600))
		began := time.Now()
		p.start(args...).ends(0, "2 tests pass")
		added = append(added, time.Since(began)-timeInCommands(b, clock))
	}
	warm := added[1:]
	slices.Sort(warm)
	b.ReportMetric(warm[len(warm)/2].Seconds(), "s/added")
}

// timeInCommands adds up the spans in a file, which has a start and an end for each, in nanoseconds.
func timeInCommands(b *testing.B, clock string) (total time.Duration) {
	noted, err := os.ReadFile(clock)
	must(b, err)
	for span := range slices.Chunk(strings.Fields(string(noted)), 2) {
		start, err := strconv.ParseInt(span[0], 10, 64)
		must(b, err)
		end, err := strconv.ParseInt(span[1], 10, 64)
		must(b, err)
		total += time.Duration(end - start)
	}
	return total
}
