package bench

import (
	"strings"
	"testing"
)

func TestMissesAreMarkedAndAnAbsentFigureIsAnError(t *testing.T) {
	found := parse(
		"pkg: example/store\nBenchmarkRead/rows=5-2  \t 12\t 900 ns/op\t 2.000 ms\nBenchmarkRead/rows=50 \t 1\t 7.5 ms\nPASS\n",
	)
	var out strings.Builder
	err := report(&out, found, []target{
		{
			what:   "flat",
			figure: "store Read/rows=%d ms",
			size:   5, of: "rows", limit: 8, unit: "ms",
		},
		{
			what:   "growing",
			figure: "store Read/rows=%d ms",
			size:   5, of: "rows", limit: 1, unit: "ms", growth: 3,
		},
		{
			what:   "free",
			figure: "store Read/rows=%d ms",
			size:   5, of: "rows", limit: noLimit, unit: "ms",
		},
	})
	const want = "| flat | 5 rows | 8 ms | 2 | 7.5 |\n| growing | 5 rows | 1 ms, then 3 times that | **2, a miss** | **7.5, a miss** |\n" +
		"| free | 5 rows | None; in ms | 2 | 7.5 |\n"
	if !strings.Contains(out.String(), want) || err == nil || !strings.Contains(err.Error(), "demo Turn ms-with") {
		t.Errorf("%v\n%s", err, &out)
	}
}
