package forge

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/clawcrew/clawcrew/core/pull"
)

// logNoise is what a log holds beside its text: each line's time, codes for a terminal, and other control characters.
var logNoise = regexp.MustCompile(
	`(?m)^\x{feff}?\d{4}-\d\d-\d\dT[\d:.]+Z ?|\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\a\x1b\n]*(?:\a|\x1b\\)|[\x00-\x08\x0b-\x1f\x7f]`,
)

// logEnd downloads a log and keeps only its end. It returns "" for one that has expired or never was.
func (c *client) logEnd(ctx context.Context, address string, limit int) (string, error) {
	if limit <= 0 {
		return "", nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, 4*c.timeout, errTimeout) // A log may be very long.
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return "", err
	}
	response, err := httpClient(c.send).Do(request)
	if statusOf(err) == http.StatusNotFound || isRejected(err) {
		return "", nil
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return "", failed.Err // The address that we were sent to is signed, and so a secret.
	}
	defer response.Body.Close()
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/html") {
		return "", nil // It is a page to sign in on.
	}
	// There is room to spare for the noise.
	end := &tail{size: 4*limit + 4096}
	if _, err := io.Copy(end, response.Body); err != nil {
		return "", c.unreachable(ctx, err)
	}
	text := pull.Scrub(logNoise.ReplaceAllString(string(lastLines(end.bytes, end.size)), ""), c.token)
	return strings.ToValidUTF8(string(lastLines([]byte(strings.TrimSpace(text)), limit)), ""), nil
}

// lastLines returns at most size bytes from the end, in whole lines unless the last alone is longer.
func lastLines(text []byte, size int) []byte {
	if len(text) <= size {
		return text
	}
	if _, whole, _ := bytes.Cut(text[len(text)-size-1:], []byte("\n")); len(whole) > 0 {
		return whole
	}
	return text[len(text)-size:]
}

// tail is a writer that forgets all but the end. It keeps more than size bytes, if it was given that many.
type tail struct {
	size  int
	bytes []byte
}

func (t *tail) Write(p []byte) (int, error) {
	if len(t.bytes) > 2*t.size {
		t.bytes = append(t.bytes[:0], t.bytes[len(t.bytes)-t.size-1:]...)
	}
	t.bytes = append(t.bytes, p...)
	return len(p), nil
}
