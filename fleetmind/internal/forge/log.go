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

// logNoise matches what a log holds beside its text.
var logNoise = regexp.MustCompile(strings.Join([]string{
	`(?m)^\x{feff}?\d{4}-\d\d-\d\dT[\d:.]+Z ?`, // the time at the start of a line
	`\x1b\[[0-?]*[ -/]*[@-~]`,                  // a terminal's codes for colours and the cursor
	`\x1b\][^\a\x1b\n]*(?:\a|\x1b\\)`,          // its codes for titles and links
	`[\x00-\x08\x0b-\x1f\x7f]`,                 // any other control character
}, "|"))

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
	text := string(lastLines(end.bytes, end.size))
	text = logNoise.ReplaceAllString(text, "")
	text = strings.TrimSpace(pull.Scrub(text, c.token))
	text = string(lastLines([]byte(text), limit))
	return strings.ToValidUTF8(text, ""), nil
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
