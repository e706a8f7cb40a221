package standin

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"strings"
	"sync/atomic"
	"time"
)

const (
	slackTeam   = "T0SYNTHETIC"
	slackSecret = "synthetic"
)

// Slack is the Web API, as far as the host's Slack channel uses it to send, and the presses of buttons that Slack delivers.
type Slack struct {
	*httptest.Server
	Posts Journal[Post]
	// Refusing, while set, says which posts fail. They go to Refused.
	Refusing atomic.Pointer[func(Post) bool]
	Refused  Journal[Post]
	// Events is the address at which the gateway takes presses.
	Events string

	answers Journal[Post] // to presses, by their ids
	serial  atomic.Int64
}

// NewSlack starts the API.
func NewSlack() *Slack {
	s := &Slack{}
	s.Server = httptest.NewServer(http.HandlerFunc(s.serve))
	return s
}

// Channel returns the host's channels.slack block, open to the users in every channel.
func (s *Slack) Channel(users ...string) map[string]any {
	return map[string]any{
		"enabled": true, "mode": "http", "botToken": "xoxb-synthetic", "signingSecret": slackSecret,
		"groupPolicy": "open", "allowFrom": users,
	}
}

// Press has a user press a button under a post, and returns the answer that Slack then shows to that user alone.
func (s *Slack) Press(ctx context.Context, user string, under Post, label string) (string, error) {
	button, err := slackButton(under, label)
	if err != nil {
		return "", err
	}
	id := text(s.serial.Add(1))
	payload, err := json.Marshal(map[string]any{
		"type":         "block_actions",
		"trigger_id":   id,
		"response_url": s.URL + "/answer?id=" + id,
		"actions":      []any{button},
		"team":         map[string]any{"id": slackTeam},
		"user":         map[string]any{"id": user, "team_id": slackTeam},
		"channel":      map[string]any{"id": under.Chat},
		"container": map[string]any{
			"type":       "message",
			"channel_id": under.Chat,
			"message_ts": under.ID,
			"thread_ts":  under.Thread,
		},
		"message": map[string]any{"ts": under.ID, "thread_ts": under.Thread, "text": under.Text},
	})
	if err != nil {
		return "", err
	}
	form := url.Values{"payload": {string(payload)}}
	if err := s.deliver(ctx, "application/x-www-form-urlencoded", form.Encode()); err != nil {
		return "", err
	}
	answer, err := s.answers.Wait(ctx, "an answer to the press of "+label, func(p Post) bool { return p.ID == id })
	if err != nil {
		return "", err
	}
	if answer.Fields["response_type"] != "ephemeral" {
		return answer.Text, fmt.Errorf("the answer to a press is not marked as for that user alone: %v", answer.Fields)
	}
	return answer.Text, nil
}

// Mention has a user write to the bot in a channel.
func (s *Slack) Mention(ctx context.Context, user, channel, words string) error {
	ts := s.nextTimestamp()
	event, err := json.Marshal(map[string]any{
		"type":     "event_callback",
		"team_id":  slackTeam,
		"event_id": "Ev" + ts,
		"event": map[string]any{
			"type":     "app_mention",
			"user":     user,
			"channel":  channel,
			"text":     "<@U0SYNTHETIC> " + words,
			"ts":       ts,
			"event_ts": ts,
		},
	})
	if err != nil {
		return err
	}
	return s.deliver(ctx, "application/json", string(event))
}

// nextTimestamp returns a new id for a message, in Slack's form.
func (s *Slack) nextTimestamp() string { return fmt.Sprintf("1800000000.%06d", s.serial.Add(1)) }

// slackButton returns a button of a post, as a press names it.
func slackButton(under Post, label string) (map[string]any, error) {
	var blocks []struct {
		ID       string `json:"block_id"`
		Elements []map[string]any
	}
	if err := json.Unmarshal([]byte(text(under.Fields["blocks"])), &blocks); err != nil {
		return nil, fmt.Errorf("read the buttons under %+v: %w", under, err)
	}
	for _, block := range blocks {
		for _, button := range block.Elements {
			shown, _ := button["text"].(map[string]any)
			if button["type"] == "button" && shown["text"] == label {
				button["block_id"] = block.ID
				return button, nil
			}
		}
	}
	return nil, fmt.Errorf("no button says %s under %+v", label, under)
}

// deliver signs a body as Slack does, and posts it to the gateway.
func (s *Slack) deliver(ctx context.Context, contentType, body string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.Events, strings.NewReader(body))
	if err != nil {
		return err
	}
	now := text(time.Now().Unix())
	signature := hmac.New(sha256.New, []byte(slackSecret))
	fmt.Fprintf(signature, "v0:%s:%s", now, body)
	request.Close = true // A busy gateway drops idle connections just as they are reused.
	request.Header = http.Header{
		"Content-Type":              {contentType},
		"X-Slack-Request-Timestamp": {now},
		"X-Slack-Signature":         {fmt.Sprintf("v0=%x", signature.Sum(nil))},
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the gateway answered Slack with %s", response.Status)
	}
	return nil
}

func (s *Slack) serve(w http.ResponseWriter, r *http.Request) {
	params := fields(r)
	answer := map[string]any{"ok": true}
	switch path.Base(r.URL.Path) {
	case "auth.test":
		answer["user_id"] = "U0SYNTHETIC"
		answer["bot_id"] = "B0SYNTHETIC"
		answer["team_id"] = slackTeam
	case "conversations.info":
		answer["channel"] = map[string]any{"id": params["channel"], "name": "synthetic", "is_channel": true}
	case "answer":
		s.answers.add(Post{Text: text(params["text"]), ID: text(params["id"]), Fields: params})
	case "chat.postMessage":
		answer = s.postMessage(params)
	}
	writeJSON(w, answer)
}

func (s *Slack) postMessage(params object) object {
	post := Post{
		Chat:   text(params["channel"]),
		Thread: text(params["thread_ts"]),
		Text:   text(params["text"]),
		ID:     s.nextTimestamp(),
		Fields: params,
	}
	refuses := s.Refusing.Load()
	if refuses != nil && (*refuses)(post) {
		s.Refused.add(post)
		return object{"ok": false, "error": "channel_not_found"}
	}
	s.Posts.add(post)
	return object{"ok": true, "channel": post.Chat, "ts": post.ID}
}
