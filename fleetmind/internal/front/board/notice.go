package board

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// tone is the colour of a notice. The page uses it as a CSS class.
type tone string

const (
	toneNeutral tone = ""
	toneDone    tone = "done"
	toneWarning tone = "warning"
	toneBad     tone = "bad"
)

// notice tells a person what has come of an action.
type notice struct {
	text string
	tone tone
	// task is the id of a task that the notice links to.
	task string
	// follow is where the page asks for the next notice, while the outcome is open.
	follow string
}

func done(text string) notice { return notice{text: text, tone: toneDone} }

// but makes the notice a warning, unless there is nothing to warn of.
func (n notice) but(warning string) notice {
	if warning != "" {
		n.text += " " + warning
		n.tone = toneWarning
	}
	return n
}

// answer sends a notice, or else a refusal, as plain text.
func answer(handle func(*http.Request) (notice, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		n, err := handle(r)
		status := http.StatusOK
		if err != nil {
			n = notice{text: inWords(err), tone: toneBad}
			status = statusOf(err)
		}
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		w.Header().Set("Board-Tone", string(n.tone))
		w.Header().Set("Board-Task", n.task)
		w.Header().Set("Board-Follow", n.follow)
		w.WriteHeader(status)
		fmt.Fprintln(w, strings.TrimSpace(n.text))
	}
}

// startsWithWord matches a text whose first word may be capitalised, as an id or the name of a setting may not.
var startsWithWord = regexp.MustCompile(`^[a-z]+,? `)

// inWords makes a sentence of a refusal, without the cause that programs look for. Any other error stays as it is.
func inWords(err error) string {
	refusal, refused := errors.AsType[*task.Refusal](err)
	if !refused {
		return err.Error()
	}
	words := strings.Replace(err.Error(), refusal.Error(), refusal.Message(), 1)
	if startsWithWord.MatchString(words) {
		words = strings.ToUpper(words[:1]) + words[1:]
	}
	return strings.TrimSuffix(words, ".") + "."
}

// obstacle says what keeps a task from going on by itself, if anything does.
func (b *board) obstacle(t *task.Task) string {
	running, _ := b.Dir.Running() // Where that cannot be read, no gateway is known to run.
	v := t.View(b.ledger.Now())
	switch {
	case t.Ended():
		return ""
	case v.Need == task.NeedsHelp || v.Need == task.NeedsBudget:
		return text.Line(v.Reason, maxReason)
	case !running.Alive():
		return "No gateway is running on this machine, so it waits for one."
	case b.Dir.Paused() && (v.Stage == task.StageQueued || v.Stage == task.StageWorking):
		return "This gateway is paused, so its worker does not run."
	}
	return ""
}

// maxReason is how many bytes of a reason a notice has. The task's page has the rest.
const maxReason = 300
