package task_test

import (
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// made generates text out of the given parts.
func made(parts ...string) *rapid.Generator[string] {
	return rapid.Map(
		rapid.SliceOfN(rapid.SampledFrom(parts), 1, 12),
		func(s []string) string { return strings.Join(s, "") },
	)
}

func TestNoTextBecomesAMentionOrAHiddenLink(t *testing.T) {
	live := regexp.MustCompile(`[<>]|(^|[^\pL\pN/])@\w|@everyone|&#?\w+;|\][(\[:]|\[\[|\bMEDIA:`)
	texts := made(
		"<",
		">",
		"!channel",
		"@",
		"U1",
		"everyone",
		"&lt;",
		"&#60;",
		"[a]",
		"[",
		"]",
		"(",
		":",
		"MEDIA",
		"https://",
		"a.example",
		"\\",
		"*",
		" ",
		"\n",
		"é",
	)
	rapid.Check(t, func(t *rapid.T) {
		words := texts.Draw(t, "text")
		if inert := text.Inert(
			words,
			rapid.IntRange(0, 60).Draw(t, "limit"),
		); live.MatchString(inert) ||
			!utf8.ValidString(inert) {
			t.Errorf("got %q", inert)
		}
		same(
			t,
			"as it reads",
			strings.NewReplacer("\u200b", "", "‹", "<", "›", ">").Replace(text.Inert(words, 1000)),
			words,
		)
	})
}

func TestAddressesAndFileNamesStayWhole(t *testing.T) {
	for words, want := range map[string]string{
		"See https://git.example/a/b/pull/12?x=1&y=2#note.": "", "calc.py, src/a_b.go:12 and #7": "",
		"https://blog.example/@ann/__post__": "", "ann@mail.example": "", "`pkg/__init__.py`": "",
		"Edit pkg/__init__.py.": "Edit `pkg/__init__.py`.", "a/@ann": "a/@\u200bann", "a\u202eb": "ab",
	} {
		if want == "" {
			want = words
		}
		same(t, words, text.Inert(words, 1000), want)
	}
}

func TestQuotedWordsCannotStartALineOfTheirOwn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		quoted := text.Quote(made("a", "\n", "\r", "\u2028", "\x0b", "\u0085", "│ ").Draw(t, "words"), 100)
		for line := range strings.FieldsFuncSeq(quoted, func(r rune) bool { return strings.ContainsRune("\n\r\u2028\x0b\u0085", r) }) {
			if !strings.HasPrefix(line, "│ ") {
				t.Errorf("got %q", quoted)
			}
		}
	})
}

func TestNoWorkerIDBecomesAWildcard(t *testing.T) {
	literal := regexp.MustCompile(`^p\.delegation(\.[^\s.*>]+)+$`)
	rapid.Check(t, func(t *rapid.T) {
		event := outbox.BusEvent{
			Kind:   outbox.Delegation,
			Worker: made("*", ">", ".", " ", "\r\n", "a", "é").Draw(t, "worker"),
		}
		if subject := event.Subject(
			"p",
		); !literal.MatchString(subject) ||
			subject != outbox.WorkerSubjects("p", event.Worker)[0] {
			t.Errorf("got %q", subject)
		}
	})
	same(t, "an id that is a subject already", outbox.WorkerSubjects("p", "team.forge")[0], "p.delegation.team.forge")
}

func TestRouteIsTheContextThenThePermalinkThenNothing(t *testing.T) {
	const link = "https://example.slack.com/archives/C0PLAN/p1700000000000100"
	chat := task.Route{Provider: "telegram", Conversation: "7"}
	thread := func(ts string) task.Route { return task.Route{Provider: "slack", Conversation: "C0PLAN", Thread: ts} }
	for _, c := range []struct {
		record task.Record
		want   task.Route
	}{
		{task.Record{Permalink: link, Context: &task.DeliveryContext{Route: chat}}, chat},
		{task.Record{Permalink: link, Context: &task.DeliveryContext{}}, thread("1700000000.000100")},
		{task.Record{Permalink: link + "?thread_ts=1600000000.000200&cid=C0PLAN"}, thread("1600000000.000200")},
		{task.Record{Permalink: link + "?thread_ts=junk"}, thread("1700000000.000100")},
		{task.Record{Permalink: " <" + link + ">\n"}, thread("1700000000.000100")},
		{task.Record{Permalink: "https://example.slack.com/archives/C0PLAN"}, task.Route{}},
		{task.Record{}, task.Route{}},
	} {
		got, ok := (&task.Task{Record: c.record}).Route()
		same(t, c.record.Permalink, []any{got, ok}, []any{c.want, c.want != task.Route{}})
	}
}

func TestDescriptionHoldsNothingThatATerminalObeys(t *testing.T) {
	blocked, _ := after(
		in(t, task.Delegated, task.RequiresSignoff),
		asks(task.Move{Action: task.Block, Worker: "forge", Note: "a\x1b[2J\rb\nc"}),
		"op",
		epoch,
	)
	if text := blocked.Describe(
		100,
		time.Time{},
	); strings.ContainsAny(text, "\x1b\r") ||
		!strings.Contains(text, "block by someone: a [2J b c\n") {
		t.Errorf("got %q", text)
	}
}

func FuzzParseEvent(f *testing.F) {
	f.Add(
		[]byte(
			`{"v":"1.0","event":"ship","task_id":"0000000a","at":"2026-01-01T00:00:00.000Z","terminal_event_id":"x"}`,
		),
	)
	f.Add([]byte(`{"event":"ship","task_id":"*"}`))
	f.Add([]byte(`null`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if event, err := outbox.ParseBusEvent(data); err == nil {
			again, err := outbox.ParseBusEvent(event.Encode())
			same(t, "id, and read again", []any{task.CheckID(event.TaskID), err, again}, []any{nil, nil, event})
		}
	})
}

func FuzzPermalink(f *testing.F) {
	f.Add("https://example.slack.com/archives/C0PLAN/p1700000000000100?thread_ts=1.000001")
	sound := regexp.MustCompile(`^[A-Z0-9]+ \d+\.\d{6}$`)
	f.Fuzz(func(t *testing.T, link string) {
		if route, ok := (&task.Task{Record: task.Record{Permalink: link}}).Route(); ok &&
			!sound.MatchString(route.Conversation+" "+route.Thread) {
			t.Errorf("got %+v", route)
		}
	})
}
