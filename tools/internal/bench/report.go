package bench

import (
	"fmt"
	"io"
	"strconv"
)

// report prints the figures beside their targets, in Markdown. It fails if one is absent.
func report(out io.Writer, found figures, targets []target) error {
	r := &reporter{out: out, found: found}
	r.sizedTable(targets)
	r.sentences()
	r.table("Proof and the queue", proofTargets)
	r.nightTable()
	if r.missing != nil {
		return fmt.Errorf("no benchmark reported %q", r.missing)
	}
	return nil
}

type reporter struct {
	out   io.Writer
	found figures
	// missing lists the figures that were asked for and not found.
	missing []string
}

func (r *reporter) figure(key string) float64 {
	value, ok := r.found[key]
	if !ok {
		r.missing = append(r.missing, key)
	}
	return value
}

// line prints one line.
func (r *reporter) line(format string, args ...any) {
	fmt.Fprintln(r.out, fmt.Sprintf(format, args...))
}

func (r *reporter) sizedTable(targets []target) {
	r.line("| What | Size | Target | Measured | At ten times the size |")
	r.line("|---|---|---|---|---|")
	for _, t := range targets {
		usual := r.figure(fmt.Sprintf(t.figure, t.size))
		tenfold := r.figure(fmt.Sprintf(t.figure, t.size*10))
		tenfoldLimit := t.limit
		if t.growth > 0 {
			tenfoldLimit = usual * t.growth
		}
		measured := mark(usual, t.limit) + " | " + mark(tenfold, tenfoldLimit)
		r.line("| %s | %d %s | %s | %s |", t.what, t.size, t.of, t.goal(), measured)
	}
}

// goal says the target in words.
func (t target) goal() string {
	if t.limit == noLimit {
		return "None; in " + t.unit
	}
	if t.growth > 0 {
		return fmt.Sprintf("%v %s, then %v times that", t.limit, t.unit, t.growth)
	}
	return fmt.Sprintf("%v %s", t.limit, t.unit)
}

// sentences prints the figures that fit no table.
func (r *reporter) sentences() {
	const turn = "\nA real turn takes %.0f ms without the plugins and %.0f ms with all three. " +
		"One hook's round trip is %.3f%% of that."
	without := r.figure("demo Turn ms-without")
	with := r.figure("demo Turn ms-with")
	hook := r.figure("headcrab ReminderHook/messages=100 median-ms")
	r.line(turn, without, with, 100*hook/with)

	const cleanup = "\nOf %.0f children each, `cleanup: delete` left %.0f sessions of `spawn_agent` " +
		"and %.0f of `sessions_spawn`."
	children := r.figure("spawnagent Cleanup children-of-each")
	leftByOurs := r.figure("spawnagent Cleanup left-by-spawn_agent")
	leftByHosts := r.figure("spawnagent Cleanup left-by-sessions_spawn")
	r.line(cleanup, children, leftByOurs, leftByHosts)

	const store = "\nThe store of a repository of 10,000 files takes %.2g s and %.0f MB to make. " +
		"After 100 tasks have landed, it holds %.0f refs, files or objects for them."
	seconds := r.figure("engine Repository/files=10000 s/store")
	megabytes := r.figure("engine Repository/files=10000 MB/store")
	leftovers := r.figure("engine StoreAfterTasks left")
	r.line(store, seconds, megabytes, leftovers)
}

func (r *reporter) table(title string, targets []single) {
	r.line("\n| %s | Target | Measured |", title)
	r.line("|---|---|---|")
	for _, t := range targets {
		r.line("| %s | %v | %s |", t.what, t.limit, mark(r.figure(t.figure), t.limit))
	}
}

func (r *reporter) nightTable() {
	r.table("The night run", nightTargets)
	violations := r.figure("night Night/unchecked violations")
	r.line("| Violations, with the checks turned off | Some | %.0f |", violations)
	longestWait := r.figure("night Night/calm s/longest-wait")
	r.line("| The longest wait for a worker that is at its `concurrency`, in s | None | %.3g |", longestWait)
	firstCall := r.figure("night Night/calm s/first-call")
	r.line("| From a landing until the host first calls the next task's model, median, in s | None | %.3g |", firstCall)
}

// mark formats a figure, in bold if it is over its limit.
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
