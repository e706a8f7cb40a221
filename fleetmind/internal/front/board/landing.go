package board

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// landing answers the page, which keeps asking after a sign-off or an undo until the work has landed or failed to.
// The answer has no text while there is no news.
func (b *board) landing(r *http.Request) (notice, error) {
	query := r.URL.Query()
	var tasks []task.Task
	for _, id := range query["task"] {
		t, err := b.ledger.Get(r.Context(), id)
		if err != nil {
			return notice{}, err
		}
		tasks = append(tasks, t)
	}
	b.remember(tasks...)
	n := b.landingOf(tasks...)
	if digestOf(n.text) == query.Get("said") {
		return notice{}, nil
	}
	return n, nil
}

func digestOf(words string) string { return fmt.Sprintf("%.4x", sha256.Sum256([]byte(words))) }

// landingOf says what has become of some tasks that were on their way to a branch. An undo has one for each branch.
func (b *board) landingOf(tasks ...task.Task) notice {
	all := notice{tone: toneDone}
	query := url.Values{}
	anyOnItsWay := false
	for i := range tasks {
		n, onItsWay := b.progress(&tasks[i])
		anyOnItsWay = anyOnItsWay || onItsWay
		all.text = strings.TrimSpace(all.text + " " + n.text)
		if all.tone == toneDone || n.tone == toneWarning {
			all.tone = n.tone
			all.task = tasks[i].ID
		}
		query.Add("task", tasks[i].ID)
	}
	if anyOnItsWay {
		query.Set("said", digestOf(all.text))
		all.follow = "/landing?" + query.Encode()
	}
	return all
}

// progress says how far one task has come, and whether it may still land.
func (b *board) progress(t *task.Task) (n notice, onItsWay bool) {
	if t.Git != nil && len(t.Git.Undo) > 0 {
		return b.progressOfUndo(t), t.Open()
	}
	switch t.Stage() {
	case task.StageLanding, task.StageChecking, task.StageReview:
		if obstacle := b.obstacle(t); obstacle != "" {
			return done(fmt.Sprintf("Task %s is signed off, and has not landed.", t.ID)).but(obstacle), true
		}
		return notice{text: t.Standing()}, true
	}
	if t.Landed() != "" {
		return done(fmt.Sprintf("Task %s has landed as %s.", t.ID, proof.Short(t.Landed()))), false
	}
	return done(fmt.Sprintf("Task %s did not land.", t.ID)).but(b.whereItStands(t)), false
}

func (b *board) progressOfUndo(t *task.Task) notice {
	var ids []string
	for _, undone := range t.Git.Undo {
		ids = append(ids, undone.Task)
	}
	undo := "The undo of " + text.Some(ids, len(ids), 5)
	switch {
	case t.Landed() != "":
		return done(fmt.Sprintf("%s has landed as %s.", undo, proof.Short(t.Landed())))
	case !t.Open():
		return done(undo + " did not land.").but(b.whereItStands(t))
	case t.View(b.ledger.Now()).Need != "":
		return done(undo + " waits for you.").but(b.whereItStands(t))
	}
	return notice{text: undo + " is on its way."}.but(b.obstacle(t))
}

// whereItStands says where a task has gone in place of its branch, and why.
func (b *board) whereItStands(t *task.Task) string {
	standing := fmt.Sprintf("It %s.", t.Stage().Predicate())
	switch t.Stage() {
	case task.StageWorking, task.StageQueued:
		standing = fmt.Sprintf("It is back with %s.", t.Worker)
	case task.StageNotLanded:
		standing = "" // Its reason says that.
	}
	reason := text.Line(t.View(b.ledger.Now()).Reason, maxReason)
	return strings.TrimSpace(standing + " " + reason)
}
