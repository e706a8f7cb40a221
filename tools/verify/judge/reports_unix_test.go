//go:build unix

package judge_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/results"
	"github.com/clawcrew/clawcrew/tools/verify/judge"
)

// report runs a line in a folder that has a file named saved, and a stale report.
func report(t testing.TB, saved, line string) (proof.CommandRun, *results.Run) {
	folder := t.TempDir()
	for name, text := range map[string]string{"saved": saved, "stale.xml": `<testsuite><testcase name="stale"/></testsuite>`} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	shell := openShell(t, folder, judge.Policy{Timeout: time.Minute, Results: []string{"./*.xml"}})
	c, tests, err := shell.RunCheck(t.Context(), line)
	if err != nil {
		t.Fatal(err)
	}
	return c, tests
}

func TestJUnitIsReadAsRunnersWriteIt(t *testing.T) {
	xml := func(charset, output string) string {
		return `<?xml version="1.0" encoding="` + charset + `"?>` + "\r\n" + `<testsuites><testsuite name="s"><testcase name="café"><system-out>` + output + `</system-out></testcase></testsuite></testsuites>`
	}
	latin, _ := charmap.ISO8859_1.NewEncoder().String(xml("ISO-8859-1", ""))
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(xml("UTF-16", ""))
	for _, saved := range []string{xml("UTF-8", ""), "\ufeff" + xml("utf-8", ""), xml("UTF-8", "\x1b[31m&#27;&#x1B;\x00"), latin, wide} {
		if c, tests := report(
			t,
			saved,
			"cp saved new.xml; ln -s saved link.xml",
		); c.Exit != 0 ||
			fmt.Sprint(tests.Tests) != "map[s › café:passed]" {
			t.Errorf("%q gave %v: %s", saved, tests.Tests, c.Output)
		}
	}
	if c, _ := report(
		t,
		"<testsuite><testcase",
		"cp saved cut.xml",
	); c.Exit == 0 ||
		!strings.Contains(c.Output, "cut.xml cannot be read") {
		t.Errorf("a report that is cut short gave %+v", c)
	}
}

// BenchmarkLargeSuite reads a base's results and a change's, and judges them. The figure is all the memory that the process has ever asked for.
func BenchmarkLargeSuite(b *testing.B) {
	const line = `{ echo '<testsuite>'; seq 50000 | sed 's|.*|<testcase classname="tests.unit.test_some_module.TestSomeClass" name="test_a_case[&]" time="0.001"/>|'; echo '</testsuite>'; } > all.xml`
	for b.Loop() {
		_, base := report(b, "", line)
		_, change := report(b, "", line)
		if v := (&results.Evidence{Base: base, Change: change}).Judge(); v.Tests.Passed != 50_000 {
			b.Fatal(v.Tests)
		}
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		b.ReportMetric(float64(memory.Sys)/1e6, "MB")
	}
}
