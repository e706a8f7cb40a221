package judge

import (
	"regexp"
	"strings"
)

// How many bytes of a command's output are kept, from its end.
const (
	keepOfFailure = 4000
	keepOfSuccess = 600
)

// tail keeps the last bytes that are written to it.
type tail struct{ end []byte }

func (t *tail) Write(p []byte) (int, error) {
	const keep = 2 * keepOfFailure // Some of it may be a terminal's codes.
	fresh := p[max(len(p)-keep, 0):]
	old := t.end[max(len(t.end)+len(fresh)-keep, 0):]
	t.end = append(t.end[:0], old...) // In place, since a check may print gigabytes.
	t.end = append(t.end, fresh...)
	return len(p), nil
}

var terminalCodes = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f]`)

// printable returns those bytes as plain text.
func (t *tail) printable() string {
	valid := strings.ToValidUTF8(string(t.end), "")
	return strings.TrimSpace(terminalCodes.ReplaceAllString(valid, ""))
}
