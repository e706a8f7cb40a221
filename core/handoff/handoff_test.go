package handoff

import (
	"flag"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func init() { _ = flag.Set("rapid.seed", "1") }

func wrap(task string, forthright bool) string {
	frame := FrameFor(task, forthright)
	return frame.Before + task + frame.After
}

// tasks are full of the frame's own parts.
var tasks = rapid.Custom(func(t *rapid.T) string {
	tricky := []string{"\r\n", " ", "\xff", heading, opening, marks("").Before, marks("").After, wrap("x", true)}
	parts := rapid.OneOf(rapid.String(), rapid.SampledFrom(tricky))
	return strings.Join(rapid.SliceOf(parts).Draw(t, "parts"), "")
})

func TestWrappedTaskIsRecognisedAndIntactUnderEitherSetting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		task := tasks.Draw(t, "task")
		text := wrap(task, rapid.Bool().Draw(t, "forthright")) + rapid.SampledFrom([]string{"", "\n"}).Draw(t, "tail")
		if got, wrapped := Unwrap(text); !wrapped || got != task {
			t.Fatalf("got %q, %v", got, wrapped)
		}
	})
}

func TestTextThatOnlyQuotesAFrameIsNotWrapped(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		task := tasks.Draw(t, "task")
		frame, whole := FrameFor(task, true), wrap(task, true)
		for _, text := range []string{
			"see " + whole, whole + " and more", whole + whole,
			frame.Before, task + "x" + frame.After, frame.Before + task + "x" + frame.After,
		} {
			if _, wrapped := Unwrap(text); wrapped {
				t.Fatalf("%q passes for wrapped", text)
			}
		}
	})
}

// Other gateways and later releases must go on recognising this text.
func TestFrameOfAnotherWordingIsRecognised(t *testing.T) {
	const text = "[Headcrab handoff]\nOther words.\n\n<<<BEGIN TASK ba7816bf8f01cfea>>>\nabc\n<<<END TASK ba7816bf8f01cfea>>>"
	if task, wrapped := Unwrap(text); !wrapped || task != "abc" {
		t.Errorf("got %q, %v", task, wrapped)
	}
}

func TestOnlyTheForthrightFrameAsksForCandour(t *testing.T) {
	if !strings.Contains(wrap("x", true), "forthright") || strings.Contains(wrap("x", false), "forthright") {
		t.Errorf("%q\n%q", wrap("x", true), wrap("x", false))
	}
}

func TestReminderIsShortAndSaysDelegate(t *testing.T) {
	if words := len(strings.Fields(Reminder)); words > 120 || !strings.Contains(Reminder, " delegate ") {
		t.Errorf("%d words: %s", words, Reminder)
	}
}

func FuzzUnwrap(f *testing.F) {
	f.Add(wrap("x", true))
	f.Add(heading + opening)
	f.Fuzz(func(t *testing.T, text string) {
		task, wrapped := Unwrap(text)
		if wrapped && !strings.Contains(text, marks(task).Before+task+marks(task).After) {
			t.Errorf("%q is not in %q", task, text)
		}
		if task, _ := Unwrap(wrap(text, false)); task != text {
			t.Errorf("%q came back as %q", text, task)
		}
	})
}
