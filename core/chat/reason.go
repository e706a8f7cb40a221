package chat

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
)

// reasonTime is how long a person has to say why they send work back.
const reasonTime = 5 * time.Minute

// NoReason is what a worker reads of work that was sent back without one.
const NoReason = "The person sent it back, and gave no reason. Check your work against the definition of done."

// WithoutReason is the verb of the button that ends a Wait.
const WithoutReason = "noreason"

// HintAfterNoReason names a command that still works when the worker has shipped again.
func HintAfterNoReason(id string) string {
	return fmt.Sprintf("It has no reason from you. To add one: /fleetmind update %s and your words.", id)
}

// Wait is a press of Send back, whose reason is yet to come.
type Wait struct {
	TaskID string `json:"task"`
	// ShipID and Stage say how the task stood at the press.
	ShipID string     `json:"ship"`
	Stage  task.Stage `json:"stage"`
	// Sender is the channel's id for the person who pressed.
	Sender string     `json:"sender"`
	Chat   task.Route `json:"chat"`
	Until  time.Time  `json:"until"`
}

// NewWait starts the wait for a reason.
func NewWait(t *task.Task, sender string, in task.Route, now time.Time) Wait {
	return Wait{
		TaskID: t.ID,
		ShipID: t.ShipID(),
		Stage:  t.Stage(),
		Sender: sender,
		Chat:   in,
		Until:  now.Add(reasonTime),
	}
}

// Question asks for the reason.
func (w Wait) Question(t *task.Task) string {
	const format = "What should change in task %s? Reply within 5 minutes, and its worker gets your words. " +
		"After that, it goes back with no reason."
	return fmt.Sprintf(format, t.Titled())
}

// Stands reports whether the task is still as it was at the press.
func (w Wait) Stands(t *task.Task) bool { return t.ShipID() == w.ShipID && t.Stage() == w.Stage }

// IsFor reports whether the wait is for a person's message in a chat. All of a Slack channel's threads are one chat.
// Where the host does not name the chat, as for a typed command, any of that person's will do.
func (w Wait) IsFor(sender string, in task.Route) bool {
	if w.Sender != sender || w.Chat.Provider != in.Provider {
		return false
	}
	if in.Conversation == "" {
		return true
	}
	sameAccount := w.Chat.Account == in.Account || w.Chat.Account == "" || in.Account == ""
	return sameAccount && conversationOf(w.Chat, sender) == conversationOf(in, sender)
}

// conversationOf returns one name for a chat. On Slack, the host names a direct chat by its channel in a press, and by
// the person in a message, and it may put a prefix before either.
func conversationOf(in task.Route, sender string) string {
	if in.Provider != task.Slack {
		return in.Conversation
	}
	id := strings.ToUpper(in.Conversation[strings.LastIndex(in.Conversation, ":")+1:])
	if strings.HasPrefix(id, "D") {
		return strings.ToUpper(sender)
	}
	return id
}

// slashCommand does not match a path, such as /api/users.
var slashCommand = regexp.MustCompile(`^/[\w-]+(?:@\w+)?(?:[\s:]|$)`)

// Reason returns a message without any mention of the bot at its start, and whether it is a slash command.
func Reason(message string) (words string, isCommand bool) {
	words = strings.TrimSpace(leadingMention.ReplaceAllString(message, ""))
	if strings.HasPrefix(message, "@") && !strings.HasSuffix(strings.ToLower(firstName(message)), "bot") {
		words = message // Such as @Override. The name of a bot on Telegram ends in "bot".
	}
	return words, slashCommand.MatchString(words)
}

func firstName(message string) string {
	first, _ := Word(message)
	return strings.TrimRight(first, ":,")
}
