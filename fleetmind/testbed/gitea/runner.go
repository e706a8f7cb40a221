package gitea

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// FailJob plays a runner of Gitea Actions. It waits for the next job of a repository ("owner/name")
// that runs on "stand-in", and reports without running it that it printed a log and failed.
func (s *Server) FailJob(ctx context.Context, repo, log string) error {
	r, err := s.registerRunner(ctx, repo)
	if err != nil {
		return fmt.Errorf("register a runner for %s: %w", repo, err)
	}
	job, err := r.awaitJob(ctx)
	if err != nil {
		return fmt.Errorf("wait for a job of %s: %w", repo, err)
	}
	var rows []object
	for line := range strings.Lines(log) {
		rows = append(rows, object{"time": time.Now(), "content": strings.TrimSuffix(line, "\n")})
	}
	if err := r.call(ctx, "UpdateLog", object{"taskId": job, "rows": rows, "noMore": true}, nil); err != nil {
		return fmt.Errorf("send the log of job %s: %w", job, err)
	}
	state := object{"id": job, "result": "RESULT_FAILURE", "stoppedAt": time.Now()}
	return r.call(ctx, "UpdateTask", object{"state": state}, nil)
}

// object is a JSON object.
type object = map[string]any

// runner is an account for the API that Gitea's runners use.
type runner struct {
	server      string
	UUID, Token string
}

func (r runner) call(ctx context.Context, procedure string, in object, out any) error {
	header := http.Header{"X-Runner-Uuid": {r.UUID}, "X-Runner-Token": {r.Token}}
	return send(ctx, http.MethodPost, r.server+"/api/actions/runner.v1.RunnerService/"+procedure, header, in, out)
}

func (s *Server) registerRunner(ctx context.Context, repo string) (runner, error) {
	var invitation struct{ Token string }
	path := "/repos/" + repo + "/actions/runners/registration-token"
	if err := s.Call(ctx, Admin, http.MethodPost, path, nil, &invitation); err != nil {
		return runner{}, err
	}
	anonymous := runner{server: s.URL}
	application := object{"name": rand.Text(), "token": invitation.Token, "labels": []string{"stand-in"}}
	registered := struct{ Runner runner }{Runner: anonymous} // The answer adds its UUID and its token.
	err := anonymous.call(ctx, "Register", application, &registered)
	return registered.Runner, err
}

// awaitJob returns the id of the next job that is given to the runner.
func (r runner) awaitJob(ctx context.Context) (string, error) {
	var fetched struct{ Task struct{ ID string } }
	for fetched.Task.ID == "" {
		time.Sleep(pause)
		if err := r.call(ctx, "FetchTask", object{}, &fetched); err != nil {
			return "", err
		}
	}
	return fetched.Task.ID, nil
}
