package demo

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/tools/e2e/suite"
	"github.com/clawcrew/clawcrew/tools/internal/demo"
	"github.com/clawcrew/clawcrew/tools/internal/standin"
)

// The token is in the gateway's environment, and in the remote's address too.
func (j *journey) issueBecomesAMergedPullRequest(t *testing.T) {
	const private = "The owner's private notes."
	for _, name := range []string{"USER.md", "MEMORY.md", "AGENTS.md"} {
		suite.Must(t, os.WriteFile(filepath.Join(j.Workspace, name), []byte(private), 0o600))
	}
	var out strings.Builder
	err := forge.Play(t.Context(), &out, j.Gateway)
	t.Log(&out)
	suite.Must(t, err)

	for _, q := range j.Model.Requests.All(func(q standin.Request) bool { return bytes.Contains(q.Body, []byte("distance from the smallest")) }) {
		if bytes.Contains(q.Body, []byte(private)) || strings.Contains(q.System(), demo.Wish) ||
			q.Tools["spawn_agent"] != "" {
			t.Errorf("the issue's words are in a system prompt, or in a session of the PM's own: %.300s", q.Prompt())
		}
	}
	export, err := j.OpenClaw(t.Context(), "fleetmind", "task", "export")
	suite.Must(t, err)
	token := forge.Token
	if len(j.Model.Requests.All(func(q standin.Request) bool { return bytes.Contains(q.Body, []byte(token)) })) > 0 {
		t.Error("the token has reached the model")
	}
	for place, text := range map[string]string{"output": out.String(), "ledger": export, "log": j.Console() + fmt.Sprint(j.Log(token))} {
		if strings.Contains(text, token) {
			t.Errorf("the token is in the %s", place)
		}
	}
}
