package standin

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// Post is a message that the gateway sent to a chat service.
type Post struct {
	Chat, Thread, Text string
	// ID is the one that the service gave it.
	ID string
	// Fields are all that the request held.
	Fields map[string]any
}

// Saying matches the posts that hold all of the words.
func Saying(words ...string) func(Post) bool {
	return func(p Post) bool {
		for _, word := range words {
			if !strings.Contains(p.Text, word) {
				return false
			}
		}
		return true
	}
}

// fields reads a request's parameters, which come as JSON or as a form.
func fields(r *http.Request) map[string]any {
	values := map[string]any{}
	err := r.ParseForm()
	if err == nil && len(r.PostForm) == 0 {
		decoder := json.NewDecoder(r.Body)
		decoder.UseNumber()
		_ = decoder.Decode(&values) // Many methods have no body.
	}
	for key := range r.Form {
		values[key] = r.Form.Get(key)
	}
	return values
}

// text returns a parameter as text, which is empty for one that is absent.
func text(value any) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(value)
}
