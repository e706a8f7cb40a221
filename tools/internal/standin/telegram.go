package standin

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

// Telegram is the Bot API, as far as the host's Telegram channel uses it.
type Telegram struct {
	*httptest.Server
	Posts Journal[Post]

	updates Journal[update]
	serial  atomic.Int64
}

type update struct {
	ID      int64          `json:"update_id"`
	Message map[string]any `json:"message,omitempty"`
	Press   map[string]any `json:"callback_query,omitempty"`
}

// NewTelegram starts the API.
func NewTelegram() *Telegram {
	t := &Telegram{}
	t.Server = httptest.NewServer(http.HandlerFunc(t.serve))
	return t
}

// Channel returns the host's channels.telegram block, open to DMs from the users.
func (t *Telegram) Channel(users ...string) map[string]any {
	return map[string]any{
		"enabled": true, "botToken": "1000:synthetic-token", "apiRoot": t.URL,
		"dmPolicy": "allowlist", "allowFrom": users, "streaming": map[string]any{"mode": "off"},
	}
}

// DM has a user, whose id is a number, write to the bot.
func (t *Telegram) DM(user, words string) {
	t.updates.mu.Lock() // Updates must be listed in the order of their ids.
	defer t.updates.mu.Unlock()
	id := t.serial.Add(1)
	message := map[string]any{
		"message_id": id,
		"date":       time.Now().Unix(),
		"text":       words,
		"chat":       privateChat(user),
		"from":       sender(user),
	}
	if command, _, _ := strings.Cut(words, " "); strings.HasPrefix(command, "/") {
		message["entities"] = []any{map[string]any{"type": "bot_command", "offset": 0, "length": len(command)}}
	}
	t.updates.entries = append(t.updates.entries, update{ID: id, Message: message})
}

// Buttons returns the data of the buttons under a Telegram post, by their labels.
func (p Post) Buttons() map[string]string {
	var markup struct {
		Rows [][]struct {
			Text string
			Data string `json:"callback_data"`
		} `json:"inline_keyboard"`
	}
	encoded, _ := json.Marshal(p.Fields["reply_markup"]) // It was decoded from JSON.
	_ = json.Unmarshal(encoded, &markup)                 // A post with no markup has no buttons.
	buttons := map[string]string{}
	for _, button := range slices.Concat(markup.Rows...) {
		buttons[button.Text] = button.Data
	}
	return buttons
}

// Press has a user press a button under a post, and reports whether there is one with that label.
func (t *Telegram) Press(user string, under Post, label string) bool {
	data, found := under.Buttons()[label]
	if !found {
		return false
	}
	t.updates.mu.Lock() // Updates must be listed in the order of their ids.
	defer t.updates.mu.Unlock()
	id := t.serial.Add(1)
	message := object{
		"message_id": json.Number(under.ID),
		"date":       time.Now().Unix(),
		"text":       under.Text,
		"chat":       privateChat(user),
	}
	press := object{"id": text(id), "chat_instance": under.Chat, "data": data, "from": sender(user), "message": message}
	t.updates.entries = append(t.updates.entries, update{ID: id, Press: press})
	return true
}

func privateChat(user string) object { return object{"id": json.Number(user), "type": "private"} }

func sender(user string) object {
	return object{"id": json.Number(user), "is_bot": false, "first_name": "Synthetic"}
}

func (t *Telegram) serve(w http.ResponseWriter, r *http.Request) {
	params := fields(r)
	var result any = true
	switch path.Base(r.URL.Path) {
	case "getMe":
		result = map[string]any{"id": 1000, "is_bot": true, "first_name": "Synthetic", "username": "synthetic_bot"}
	case "getWebhookInfo":
		result = map[string]any{"url": ""}
	case "getUpdates":
		offset, _ := strconv.ParseInt(text(params["offset"]), 10, 64) // Absent means from the start.
		fresh := func(u update) bool { return u.ID >= offset }
		poll, cancel := context.WithTimeout(r.Context(), time.Second)
		defer cancel()
		_, _ = t.updates.Wait(poll, "an update", fresh) // A long poll may end empty.
		result = append([]update{}, t.updates.All(fresh)...)
	case "sendMessage", "editMessageText":
		id := t.serial.Add(1)
		post := Post{
			Chat:   text(params["chat_id"]),
			Thread: text(params["message_thread_id"]),
			Text:   text(params["text"]),
			ID:     text(id),
			Fields: params,
		}
		t.Posts.add(post)
		result = map[string]any{
			"message_id": id,
			"date":       time.Now().Unix(),
			"text":       post.Text,
			"chat":       map[string]any{"id": params["chat_id"], "type": "private"},
		}
	}
	writeJSON(w, map[string]any{"ok": true, "result": result})
}
