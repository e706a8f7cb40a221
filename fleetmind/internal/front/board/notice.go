package board

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/clawcrew/clawcrew/core/proof"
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
			n = notice{text: err.Error(), tone: toneBad}
			status = statusOf(err)
		}
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		w.Header().Set("Board-Tone", string(n.tone))
		w.Header().Set("Board-Follow", n.follow)
		w.WriteHeader(status)
		fmt.Fprintln(w, strings.TrimSpace(n.text))
	}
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

// landing answers the page, which keeps asking after a sign-off until the work has landed or failed to.
func (b *board) landing(r *http.Request) (notice, error) {
	t, err := b.ledger.Get(r.Context(), r.URL.Query().Get("task"))
	if err != nil {
		return notice{}, err
	}
	b.remember(t)
	return b.landingOf(&t), nil
}

// landingOf says what has become of work in a repository that was signed off.
func (b *board) landingOf(t *task.Task) notice {
	if t.Landed() != "" {
		return done(fmt.Sprintf("Task %s has landed as %s.", t.ID, proof.Short(t.Landed())))
	}
	stage := t.Stage()
	onItsWay := stage == task.StageLanding || stage == task.StageChecking || stage == task.StageReview
	if !onItsWay {
		reason := text.Line(t.View(b.ledger.Now()).Reason, maxReason)
		outcome := fmt.Sprintf("Task %s did not land, and %s. %s", t.ID, stage.Predicate(), reason)
		return notice{text: outcome, tone: toneWarning}
	}
	n := notice{text: t.Standing(), follow: "/landing?task=" + t.ID}
	obstacle := b.obstacle(t)
	if obstacle != "" {
		n.text = fmt.Sprintf("Task %s is signed off, and has not landed.", t.ID)
	}
	return n.but(obstacle)
}
