package forge

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/clawcrew/clawcrew/core/text"
)

// logNoise matches what a log holds beside its text.
var logNoise = regexp.MustCompile(strings.Join([]string{
	`(?m)^\x{feff}?\d{4}-\d\d-\d\dT[\d:.]+Z ?`, // the time at the start of a line
	`\x1b\[[0-?]*[ -/]*[@-~]`,                  // a terminal's codes for colours and the cursor
	`\x1b\][^\a\x1b\n]*(?:\a|\x1b\\)`,          // its codes for titles and links
	`[\x00-\x08\x0b-\x1f\x7f]`,                 // any other control character
}, "|"))

// logEnd downloads a log and keeps only what leads up to its error. It returns "" for one that has expired or never was.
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
	failures, err := readFailures(response.Body, 4*limit+4096) // There is room to spare for the noise.
	if err != nil {
		return "", c.unreachable(ctx, err)
	}
	if len(failures) == 1 {
		return c.plainEnd(failures[0], limit), nil
	}
	const gap = "\n…\n"
	first := c.plainEnd(failures[0], limit/2) + gap
	last := c.plainEnd(failures[1], max(limit-len(first), 0))
	return c.plainEnd([]byte(first+last), limit), nil
}

// plainEnd returns at most limit bytes from the end of a log, without noise or secrets.
func (c *client) plainEnd(log []byte, limit int) string {
	clean := logNoise.ReplaceAllString(string(log), "")
	clean = strings.TrimSpace(text.Scrub(clean, c.token))
	return strings.ToValidUTF8(string(lastLines([]byte(clean), limit)), "")
}

// The lines with which the runners of GitHub and of Gitea mark an error, a step, and the clean-up after the steps.
var (
	errorLine   = runnerLine(`##\[error\]|::error[ :]|❌ +Failure - `)
	stepLine    = runnerLine(`##\[group\]Run |⭐ Run `)
	cleanUpLine = runnerLine(`Post job cleanup\.|Cleaning up orphan processes|⭐ Run Post `)
)

func runnerLine(starts string) *regexp.Regexp {
	return regexp.MustCompile(`^\x{feff}?(?:[\d-]+T[\d:.]+Z)? *(?:` + starts + `)`)
}

// readFailures returns at most size bytes up to the last error of the first step that has one, and the same
// for the last such step if that is another. Either may be the one that failed the job: an earlier step may be
// allowed to fail, and a later one may run whatever has happened. Without any error, it returns the log's end.
func readFailures(log io.Reader, size int) ([][]byte, error) {
	var failures [][]byte
	recent := &tail{size: size}
	step := 0 // the place in failures for an error of the current step
	lines := bufio.NewReader(log)
	for {
		line, err := lines.ReadSlice('\n') // A very long line comes in pieces.
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, err
		}
		if cleanUpLine.Match(line) && len(failures) > 0 {
			return failures, nil
		}
		if stepLine.Match(line) && len(failures) > 0 {
			step = 1
			recent.bytes = nil
		}
		recent.add(line)
		if errorLine.Match(line) {
			failures = append(failures[:step], recent.end())
		}
		if errors.Is(err, io.EOF) {
			break
		}
	}
	if len(failures) == 0 {
		return [][]byte{recent.end()}, nil
	}
	return failures, nil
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

// tail forgets all but the end of what it is given. It keeps more than size bytes, if it was given that many.
type tail struct {
	size  int
	bytes []byte
}

func (t *tail) add(p []byte) {
	if len(t.bytes) > 2*t.size {
		t.bytes = bytes.Clone(t.bytes[len(t.bytes)-t.size-1:])
	}
	t.bytes = append(t.bytes, p...)
}

// end returns at most the last size bytes. Adding more does not change them.
func (t *tail) end() []byte { return lastLines(t.bytes, t.size) }
