package plugin

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

const (
	usage = "Use: /fleetmind list | show ID | signoff ID | merge ID | rework ID reason"
	// chatRows and chatBytes keep an answer to a message or two.
	chatRows  = 20
	chatBytes = 7000
)

// chat answers /fleetmind. Everything in the answer is inert, refusals included, since they quote names.
func (a *App) chat(ctx context.Context, req bridge.ChatRequest) (string, error) {
	if !req.IsAuthorizedSender {
		return "You are not authorized to use this command.", nil
	}
	answer, err := a.answer(ctx, req)
	if err != nil {
		answer = err.Error()
	}
	return task.Inert(answer, chatBytes), nil
}

func (a *App) answer(ctx context.Context, req bridge.ChatRequest) (string, error) {
	verb, rest := word(req.Args)
	id, note := word(rest)
	action := task.Action(verb)
	switch {
	case verb == "list" && rest == "":
		return a.chatList(ctx)
	case verb == "show" && id != "" && note == "":
		t, err := a.ledger.Get(ctx, id)
		return t.Describe(chatBytes / 14), err
	case id == "" || !slices.Contains([]task.Action{task.Signoff, task.Merge, task.Rework}, action):
		return usage, nil
	}
	sender := req.Channel + ":" + req.SenderID
	if req.Channel == "" || req.SenderID == "" || !slices.Contains(a.config.ReviewerSenderIDs, sender) {
		return "", fmt.Errorf("not allowed: only the people in reviewerSenderIds can change a task, and you are sender %s on %s", req.SenderID, req.Channel)
	}
	t, err := a.ledger.Move(ctx, id, task.Move{Action: action, By: sender, Worker: req.SenderID, Note: note})
	return t.Standing(), err
}

// word splits off the first word, in lower case, since phones capitalise.
func word(s string) (first, rest string) {
	s = strings.TrimSpace(s)
	if i := strings.IndexFunc(s, unicode.IsSpace); i >= 0 {
		s, rest = s[:i], strings.TrimSpace(s[i:])
	}
	return strings.ToLower(s), rest
}

func (a *App) chatList(ctx context.Context) (string, error) {
	tasks, err := a.ledger.List(ctx, ledger.Query{Limit: chatRows + 1})
	if len(tasks) == 0 {
		return "No open tasks.", err
	}
	var rows []string
	for i := range tasks[:min(len(tasks), chatRows)] {
		t := &tasks[i]
		rows = append(rows, fmt.Sprintf("%s · %s · %s · %s · %s",
			t.ID, t.Status, task.Line(t.Worker, 40), task.Age(t.DelegatedAt.Time(), a.ledger.Now()), t.Headline(80)))
	}
	if len(tasks) > chatRows {
		rows = append(rows, "There are older ones; `openclaw fleetmind task list` shows them.")
	}
	return strings.Join(rows, "\n"), nil
}
