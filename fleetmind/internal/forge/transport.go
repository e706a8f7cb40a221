package forge

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/clawcrew/clawcrew/core/text"
)

const (
	maxAnswer      = 16 << 20
	maxErrorAnswer = 64 << 10
)

// errTimeout tells our own timeout from the end of the caller's context.
var errTimeout = errors.New("it did not answer in time")

// fetch sends a request of the API and reads the whole answer. If the forge says that nothing has
// changed, the answer comes from the cache.
func (c *client) fetch(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithTimeoutCause(request.Context(), c.timeout, errTimeout)
	defer cancel()
	request = request.Clone(ctx)
	known := c.cache.get(request)
	if known != nil {
		request.Header.Set("If-None-Match", known.header.Get("ETag"))
	}
	response, err := c.send(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer+1))
	switch {
	case err != nil:
		return nil, c.unreachable(ctx, err)
	case len(body) > maxAnswer:
		return nil, fmt.Errorf("the forge's answer is larger than %d MB", maxAnswer>>20)
	case response.StatusCode == http.StatusNotModified && known != nil:
		response.StatusCode = http.StatusOK
		response.Header = known.header.Clone()
		body = known.body
	case response.StatusCode == http.StatusOK:
		c.cache.put(request, response.Header, body)
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

// send sends one request, with the token if it goes to the forge, and turns a failing status into an error.
func (c *client) send(request *http.Request) (*http.Response, error) {
	if err := c.limit.check(); err != nil {
		return nil, err
	}
	request = request.Clone(request.Context())
	request.Header.Set("User-Agent", "clawcrew")
	if c.owns(request.URL) {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, c.unreachable(request.Context(), err)
	}
	if response.StatusCode < http.StatusBadRequest {
		return response, nil
	}
	defer response.Body.Close()
	return nil, c.failure(request, response)
}

// unreachable is the error for a request that got no answer, or only part of one.
func (c *client) unreachable(ctx context.Context, err error) error {
	cause := context.Cause(ctx)
	switch {
	case errors.Is(cause, errTimeout):
		err = errTimeout
	case cause != nil:
		return ctx.Err() // The caller gave up, which says nothing about the forge.
	}
	return &Unavailable{Reason: c.quote(err.Error())}
}

// failure turns an answer with a failing status into one of this package's errors.
func (c *client) failure(request *http.Request, response *http.Response) error {
	status := response.StatusCode
	message := c.quote(cmp.Or(messageOf(response.Body), http.StatusText(status)))
	// A log is on another server, whose answers say nothing of our token or our limits.
	fromForge := c.owns(request.URL)
	switch {
	case fromForge && isLimit(status, response.Header, message):
		return c.limit.begin(response.Header)
	case isTemporary(status):
		return &Unavailable{Reason: fmt.Sprintf("it answered %d", status)}
	case fromForge && isDenial(status):
		return &Denied{Status: status, Permission: c.permissionFor(request.URL), Message: message}
	}
	return &rejected{status: status, message: message}
}

func isTemporary(status int) bool {
	isBusy := status == http.StatusRequestTimeout || status == http.StatusTooManyRequests
	return isBusy || status >= http.StatusInternalServerError
}

func isDenial(status int) bool {
	return status == http.StatusUnauthorized || status == http.StatusForbidden || status == http.StatusNotFound
}

// messageOf returns what an error's JSON says. GitHub puts the details in a list.
func messageOf(body io.Reader) string {
	var answer struct {
		Message string
		Errors  []struct{ Message string }
	}
	_ = json.NewDecoder(io.LimitReader(body, maxErrorAnswer)).Decode(&answer) // What has another shape is left out.
	for _, detail := range answer.Errors {
		if detail.Message != "" {
			answer.Message += ": " + detail.Message
		}
	}
	return answer.Message
}

// quote makes another's words fit for an error: one short line, with no secret.
func (c *client) quote(words string) string {
	return clip(strings.Join(strings.Fields(text.Scrub(words, c.token)), " "), 300)
}
