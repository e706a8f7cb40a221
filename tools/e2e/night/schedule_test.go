package night

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/tools/e2e/suite"
)

// span is a run, or a check's command, as it was measured.
type span struct {
	lane       string
	begin, end time.Time
}

// job is a step of a task: spans that hold one place in a lane, one after the other.
type job struct {
	lane string
	took time.Duration
}

// ideal returns how long a plan takes if each job starts the moment that its task is ready for it and its lane has room.
func ideal(parts []part, jobs map[string][]job, width func(lane string) int) (total time.Duration) {
	ready, next, free := map[string]time.Duration{}, map[string]int{}, map[string][]time.Duration{}
	done := func(key string) bool { return next[key] == len(jobs[key]) }
	for {
		waiting := slices.DeleteFunc(slices.Clone(parts), func(p part) bool { return done(p.key) || !done(p.after) })
		if len(waiting) == 0 {
			return total
		}
		since := func(p part) time.Duration { return max(ready[p.key], ready[p.after]) }
		p := slices.MinFunc(waiting, func(a, b part) int { return int(since(a) - since(b)) })
		j := jobs[p.key][next[p.key]]
		if free[j.lane] == nil {
			free[j.lane] = make([]time.Duration, width(j.lane))
		}
		slices.Sort(free[j.lane])
		end := max(since(p), free[j.lane][0]) + j.took
		free[j.lane][0], ready[p.key], total = end, end, max(total, end)
		next[p.key]++
	}
}

func TestIdealScheduleKeepsToOrderAndToLanes(t *testing.T) {
	parts := []part{{key: "a"}, {key: "b"}, {key: "c", after: "b"}}
	jobs := map[string][]job{"a": {{"work", 1}, {"land", 5}}, "b": {{"work", 2}, {"land", 5}}, "c": {{"work", 3}}}
	for lanes, want := range map[int]time.Duration{1: 14, 2: 10} {
		if got := ideal(parts, jobs, func(string) int { return lanes }); got != want {
			t.Errorf("with lanes of %d it takes %d, want %d", lanes, got, want)
		}
	}
}

// roomAt returns when a task that was ready could first have been woken: at once, or when a run ended that had filled its lane.
func roomAt(ready, woken time.Time, begins, ends []time.Time, width int) time.Time {
	before := func(times []time.Time, at time.Time) int {
		i, _ := slices.BinarySearchFunc(times, at, time.Time.Compare)
		return i
	}
	for _, end := range ends {
		if end.After(ready) && !end.After(woken) && before(begins, end)-before(ends, end) >= width {
			ready = end
		}
	}
	return ready
}

func TestOnlyAFullLaneCountsAsAWait(t *testing.T) {
	at := func(s int64) time.Time { return time.Unix(s, 0) }
	begins, ends := []time.Time{at(1), at(2), at(8)}, []time.Time{at(5), at(6), at(9)}
	for _, c := range []struct {
		ready, want int64
		width       int
	}{{3, 5, 2}, {3, 3, 3}, {7, 7, 2}} {
		if got := roomAt(at(c.ready), at(8), begins, ends, c.width).Unix(); got != c.want {
			t.Errorf("%+v: there was room at %d", c, got)
		}
	}
}

// runsOf returns when a worker's runs began and when they ended, each in order.
func (n *night) runsOf(worker string) (begins, ends []time.Time) {
	for _, p := range n.parts {
		if p.worker == worker {
			begins = append(begins, n.LogTimes("waking the worker task="+p.id())...)
			ends = append(ends, n.LogTimes("the worker's run has ended task="+p.id())...)
		}
	}
	slices.SortFunc(begins, time.Time.Compare)
	slices.SortFunc(ends, time.Time.Compare)
	return begins, ends
}

// spans returns a task's runs, from our asking for one to the model's reply that ends it, and its checks.
func (n *night) spans(p part) (spans []span) {
	for lane, words := range map[string]string{p.worker: "waking the worker", "review": "waking the reviewer"} {
		for _, begin := range n.LogTimes(words + " task=" + p.id()) {
			calls := slices.DeleteFunc(n.callsFor(p.id()), func(c call) bool { return c.at.Before(begin) })
			last := slices.IndexFunc(calls, func(c call) bool { return c.last })
			spans = append(spans, span{lane, begin, calls[(last+len(calls))%len(calls)].at})
		}
	}
	log, err := os.ReadFile(n.checkLog())
	suite.Must(n.b, err)
	for line := range strings.Lines(string(log)) {
		var folder string
		var begin, end int64
		_, err := fmt.Sscan(line, &folder, &begin, &end)
		if suite.Must(n.b, err); strings.Contains(folder, p.id()) {
			spans = append(spans, span{"check", time.Unix(0, begin), time.Unix(0, end)})
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return a.begin.Compare(b.begin) })
	return spans
}

func (n *night) reportTimes() {
	jobs := map[string][]job{}
	var first, last time.Time
	var wakes, firstCalls []time.Duration
	var longestWait time.Duration
	for _, p := range n.parts {
		spans, lane := n.spans(p), ""
		for _, s := range spans {
			if s.lane == "check" && (lane == "review" || lane == "land") {
				s.lane = "land" // The branch had moved.
			}
			if s.lane != lane || s.lane == p.worker {
				jobs[p.key] = append(jobs[p.key], job{lane: s.lane})
			}
			lane = s.lane
			jobs[p.key][len(jobs[p.key])-1].took += s.end.Sub(s.begin)
			if first.IsZero() || s.begin.Before(first) {
				first = s.begin
			}
			last = slices.MaxFunc([]time.Time{last, s.end}, time.Time.Compare)
		}
		if p.after != "" {
			landed := n.LogTimes("landed a task task=" + task.IDForKey(p.after))[0]
			begins, ends := n.runsOf(p.worker)
			room := roomAt(landed, spans[0].begin, begins, ends, concurrency)
			wakes, longestWait = append(wakes, spans[0].begin.Sub(room)), max(longestWait, room.Sub(landed))
			firstCalls = append(firstCalls, n.callsFor(p.id())[0].at.Sub(landed)-replyTime)
		}
	}
	best := ideal(n.parts, jobs, func(lane string) int {
		if width, own := map[string]int{"land": 1, "check": min(max(runtime.NumCPU()/2, 2), 4)}[lane]; own {
			return width
		}
		return concurrency
	})
	slices.Sort(wakes)
	slices.Sort(firstCalls)
	n.b.ReportMetric(last.Sub(first).Seconds()/best.Seconds(), "x-ideal")
	n.b.ReportMetric(wakes[len(wakes)/2].Seconds(), "s/wake")
	n.b.ReportMetric(wakes[len(wakes)-1].Seconds(), "s/slowest-wake")
	n.b.ReportMetric(longestWait.Seconds(), "s/longest-wait")
	n.b.ReportMetric(firstCalls[len(firstCalls)/2].Seconds(), "s/first-call")
}
