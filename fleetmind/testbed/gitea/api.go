package gitea

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
)

// Call makes a request of the API as a user. The path follows /api/v1. in and
// out, which may be nil, have the shapes of the API's JSON.
func (s *Server) Call(ctx context.Context, user, method, path string, in, out any) error {
	login := base64.StdEncoding.EncodeToString([]byte(user + ":" + Password))
	return send(ctx, method, s.URL+"/api/v1"+path, http.Header{"Authorization": {"Basic " + login}}, in, out)
}

func send(ctx context.Context, method, url string, header http.Header, in, out any) error {
	body, err := json.Marshal(in)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = header
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return err
	case response.StatusCode >= http.StatusMultipleChoices:
		return fmt.Errorf("%s %s: %s: %s", method, url, response.Status, answer)
	case out == nil:
		return nil
	}
	return json.Unmarshal(answer, out)
}

// AddUser makes an account.
func (s *Server) AddUser(ctx context.Context, user string) error {
	account := map[string]any{
		"username":             user,
		"password":             Password,
		"email":                user + "@example.com",
		"must_change_password": false,
	}
	return s.Call(ctx, Admin, http.MethodPost, "/admin/users", account, nil)
}

// Token makes an access token for a user, with scopes such as "write:issue".
func (s *Server) Token(ctx context.Context, user string, scopes ...string) (string, error) {
	wanted := map[string]any{"name": rand.Text(), "scopes": scopes}
	var token struct{ SHA1 string }
	if err := s.Call(ctx, user, http.MethodPost, "/users/"+user+"/tokens", wanted, &token); err != nil {
		return "", fmt.Errorf("make a token for %s: %w", user, err)
	}
	return token.SHA1, nil
}
