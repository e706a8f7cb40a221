package task_test

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/task"
)

func TestEverySpellingOfAnInstantGivesOneStamp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		at := time.Unix(rapid.Int64Range(0, 4e9).Draw(t, "seconds"), 0)
		zone := time.FixedZone("", 900*rapid.IntRange(-48, 56).Draw(t, "quarter hours"))
		layout := "2006-01-02" + rapid.SampledFrom([]string{"T", " ", "t"}).Draw(t, "between") + "15:04:05" +
			rapid.SampledFrom([]string{"Z07:00", "-07:00", "-0700", " -0700", ".000000-07:00"}).Draw(t, "zone")
		same(t, layout, task.Stamp(at.In(zone).Format(layout)).Normal(), task.At(at))
	})
	for _, kept := range []task.Stamp{"", "2026-01-01T09:00:00.250Z", "2026-01-01 09:00:00", "01/02/2026 09:00:00Z", "2026-13-01 09:00:00Z"} {
		same(t, "left alone", kept.Normal(), kept)
	}
}

func FuzzStamp(f *testing.F) {
	f.Add("2026-01-01 09:00:00+00")
	f.Add("9999-12-31 23:00:00 -0700")
	f.Fuzz(func(t *testing.T, text string) {
		if got := task.Stamp(text).Normal(); string(got) != text && (got.Time().IsZero() || got.Normal() != got) {
			t.Errorf("got %q", got)
		}
	})
}
