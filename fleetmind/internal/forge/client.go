package forge

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"time"
)

// client is what both forges stand on. Their libraries send through it too, so
// the token, the timeout, the limits and the cache hold for every request.
type client struct {
	address
	token       string
	permissions []permission
	timeout     time.Duration

	limit limit
	cache cache
	login atomic.Pointer[string]
}

func newClient(at address, token string, permissions []permission) *client {
	return &client{address: at, token: token, permissions: permissions, timeout: 30 * time.Second}
}

func (c *client) Self(ctx context.Context) (string, error) {
	if login := c.login.Load(); login != nil {
		return *login, nil
	}
	var user struct{ Login string }
	if err := c.get(ctx, c.api.String()+"/user", &user); err != nil {
		return "", err
	}
	c.login.Store(&user.Login)
	return user.Login, nil
}

// call makes a request that a forge's library lacks, or gets wrong. It sends in as JSON, and reads the
// answer into out. Either may be nil.
func (c *client) call(ctx context.Context, method, url string, in, out any) (http.Header, error) {
	var body io.Reader
	if in != nil {
		encoded, err := json.Marshal(in)
		if err != nil {
			return nil, fmt.Errorf("encode the request to %s: %w", url, err)
		}
		body = bytes.NewReader(encoded)
	}
	request, err := http.NewRequestWithContext(ctx, method, url, body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := httpClient(c.fetch).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if out != nil {
		if err := json.NewDecoder(response.Body).Decode(out); err != nil {
			return nil, fmt.Errorf("%s did not answer as a forge does; check pullRequests.url: %w", url, err)
		}
	}
	return response.Header, nil
}

// get reads the JSON at a URL into out.
func (c *client) get(ctx context.Context, url string, out any) error {
	_, err := c.call(ctx, http.MethodGet, url, nil, out)
	return err
}

// roundTripper makes a function into an http.RoundTripper.
type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

func httpClient(transport roundTripper) *http.Client {
	return &http.Client{Transport: transport, CheckRedirect: checkRedirect}
}

func checkRedirect(next *http.Request, earlier []*http.Request) error {
	const maxRedirects = 5
	// A write that is redirected as a read would seem to have worked.
	if next.Method != earlier[0].Method || len(earlier) > maxRedirects {
		return errors.New("the repository has moved; correct the remote's address or pullRequests.url")
	}
	return nil
}
