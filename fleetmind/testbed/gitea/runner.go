package gitea

import (
	"context"
	"crypto/rand"
	"net/http"
	"strings"
	"time"
)

// FailJob plays a runner of Gitea Actions. It waits for the next job of a repository ("owner/name")
// that runs on "stand-in", and reports without running it that it printed a log and failed.
func (s *Server) FailJob(ctx context.Context, repo, log string) error {
	var invitation struct{ Token string }
	if err := s.Call(
		ctx,
		Admin,
		http.MethodPost,
		"/repos/"+repo+"/actions/runners/registration-token",
		nil,
		&invitation,
	); err != nil {
		return err
	}
	var registered struct{ Runner struct{ UUID, Token string } }
	call := func(procedure string, in map[string]any, out any) error {
		header := http.Header{"X-Runner-Uuid": {registered.Runner.UUID}, "X-Runner-Token": {registered.Runner.Token}}
		return send(ctx, http.MethodPost, s.URL+"/api/actions/runner.v1.RunnerService/"+procedure, header, in, out)
	}
	if err := call(
		"Register",
		map[string]any{"name": rand.Text(), "token": invitation.Token, "labels": []string{"stand-in"}},
		&registered,
	); err != nil {
		return err
	}
	var fetched struct{ Task struct{ ID string } }
	for fetched.Task.ID == "" {
		time.Sleep(pause)
		if err := call("FetchTask", map[string]any{}, &fetched); err != nil {
			return err
		}
	}
	var rows []map[string]any
	for line := range strings.Lines(log) {
		rows = append(rows, map[string]any{"time": time.Now(), "content": strings.TrimSuffix(line, "\n")})
	}
	if err := call(
		"UpdateLog",
		map[string]any{"taskId": fetched.Task.ID, "rows": rows, "noMore": true},
		nil,
	); err != nil {
		return err
	}
	return call(
		"UpdateTask",
		map[string]any{
			"state": map[string]any{"id": fetched.Task.ID, "result": "RESULT_FAILURE", "stoppedAt": time.Now()},
		},
		nil,
	)
}
