package local_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
)

func TestDaysCountGoesOnAfterARestartAndStartsAgainAtMidnight(t *testing.T) {
	dir, late := local.In(t.TempDir()), time.Date(2026, 3, 1, 23, 59, 0, 0, time.Local)
	for i, c := range []struct{ reading, today int64 }{{100, 100}, {150, 50}, {150, 50}} {
		meter, err := dir.Meter()
		now := late.Add(time.Duration(i) * time.Minute)
		meter.Count("demo", budget.Reading{Meter: "run", Usage: budget.Usage{Tokens: c.reading}}, now)
		if got, saving := meter.Today(now).Tokens, meter.Save(now); got != c.today || err != nil || saving != nil {
			t.Errorf("at %s the day has %d tokens, want %d: %v, %v", now, got, c.today, err, saving)
		}
	}
}

func TestFileThatCannotBeReadIsNamedAndNotTakenForEmpty(t *testing.T) {
	for content, want := range map[string]string{`{"version": 2, "content": {}}`: "upgrade the plugin", `{"vers`: "mend or remove it"} {
		dir := local.Dir(t.TempDir())
		if err := os.WriteFile(dir.Path("spending.json"), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := dir.Meter(); err == nil || !strings.Contains(err.Error(), want) ||
			!strings.Contains(err.Error(), "spending.json") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
