// Package github is a stand-in for one repository on GitHub Enterprise Server, on loopback.
// It follows GitHub's documentation for the parts of the API that FleetMind and its tests
// use. The branches are those of a real bare repository, whose path is the git remote.
package github

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// Server is a running stand-in.
type Server struct {
	// URL is the server's address. The API is at /api/v3.
	URL string
	// Remote is the path of the bare repository.
	Remote string

	dir, owner, name string
	api, storage     *httptest.Server

	// mu guards the rest, and is held for the whole of a request.
	mu                sync.Mutex
	private, noDrafts bool
	// access is each collaborator's: "admin", "write" or "read".
	access    map[string]string
	tokens    map[string]token
	limits    limits
	lastID    int64
	issues    []*issue
	runs      []*Run
	appChecks []appCheck
	statuses  []status
}

// token is a fine-grained one unless it has scopes.
type token struct {
	user   string
	lacks  []string
	scopes []string
}

// Start makes a public repository that has one commit, on main.
func Start(owner, name string) (*Server, error) {
	dir, err := os.MkdirTemp("", "github-")
	if err != nil {
		return nil, err
	}
	s := &Server{
		Remote: filepath.Join(dir, owner, name+".git"),
		dir:    dir,
		owner:  owner,
		name:   name,
		access: map[string]string{owner: "admin"},
		tokens: map[string]token{},
		limits: limits{remaining: hourlyLimit, reset: time.Now().Add(time.Hour)},
	}
	if err := s.initRepository(); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	s.api = httptest.NewServer(s.handler())
	s.storage = httptest.NewServer(http.HandlerFunc(s.serveLog))
	s.URL = s.api.URL
	return s, nil
}

// Close stops the server, and removes the repository.
func (s *Server) Close() {
	s.api.Close()
	s.storage.Close()
	_ = os.RemoveAll(s.dir) // At worst it stays among the temporary files.
}

// Token makes a fine-grained token with every permission but those named, such as "pull_requests".
// No such token can have "checks", so it reads check runs only in a public repository.
func (s *Server) Token(user string, lacks ...string) string {
	return s.addToken(token{user: user, lacks: lacks})
}

// ClassicToken makes a token with scopes, such as "repo".
func (s *Server) ClassicToken(user string, scopes ...string) string {
	return s.addToken(token{user: user, scopes: append([]string{}, scopes...)})
}

func (s *Server) addToken(t token) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	secret := "synthetic-" + rand.Text()
	s.tokens[secret] = t
	return secret
}

// DisableDrafts refuses draft pull requests from now on, as GitHub does on some plans.
func (s *Server) DisableDrafts() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.noDrafts = true
}

// Call makes a request of the API as a user, past the rate limits. The path follows /api/v3.
// in and out, which may be nil, have the shapes of the API's JSON.
func (s *Server) Call(ctx context.Context, user, method, path string, in, out any) error {
	body, err := json.Marshal(in)
	if err != nil {
		return err
	}
	ctx = context.WithValue(ctx, personKey{}, user)
	request := httptest.NewRequestWithContext(ctx, method, apiRoot+path, bytes.NewReader(body))
	answer := httptest.NewRecorder()
	s.api.Config.Handler.ServeHTTP(answer, request)
	switch {
	case answer.Code >= http.StatusMultipleChoices:
		return fmt.Errorf("%s %s: %d: %s", method, path, answer.Code, strings.TrimSpace(answer.Body.String()))
	case out == nil:
		return nil
	}
	return json.Unmarshal(answer.Body.Bytes(), out)
}

// personKey marks a request that Call made, with its user.
type personKey struct{}

func (s *Server) nextID() int64 {
	s.lastID++
	return s.lastID
}

// now is in whole seconds, as GitHub's times are.
func now() time.Time { return time.Now().UTC().Truncate(time.Second) }

// object is a JSON object.
type object = map[string]any

// account shows a user. An app's login ends in "[bot]", but Copilot's does not.
func account(login string) object {
	kind := "User"
	if strings.HasSuffix(login, "[bot]") || login == "Copilot" {
		kind = "Bot"
	}
	return object{"login": login, "type": kind}
}
