package task

// Slack is the name of the host's Slack channel.
const Slack = "slack"

// Route is a place to post: a conversation on one of the host's channels.
type Route struct {
	Provider     string `json:"provider"`
	Account      string `json:"accountId,omitempty"`
	Conversation string `json:"conversationId"`
	Thread       string `json:"threadId,omitempty"`
}

// DeliveryContext is where a task was asked for.
type DeliveryContext struct {
	Route
	MessageID string            `json:"messageId,omitempty"`
	ActorIDs  map[string]string `json:"actorIds,omitempty"`
}

// Thread is a thread that was opened for one worker's work on a task.
type Thread struct {
	Worker string `json:"worker"`
	Route  Route  `json:"route"`
}

// Routed reports whether the draft says where its receipts go.
func (d *Draft) Routed() bool {
	_, linked := parsePermalink(d.Permalink)
	return linked || d.Context != nil
}

// Route returns where the task's receipts go: its delivery context, else its
// permalink. With neither there is no route.
func (t *Task) Route() (Route, bool) {
	if c := t.Context; c != nil && c.Provider != "" && c.Conversation != "" {
		return c.Route, true
	}
	return parsePermalink(t.Permalink)
}
