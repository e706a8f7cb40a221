package forge

import (
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
)

// limit holds requests back while the forge is limiting us, since GitHub bans those who carry on.
type limit struct {
	mu   sync.Mutex
	ends time.Time
	err  *Unavailable
}

const (
	// defaultWait is what GitHub asks for when it names no time.
	defaultWait = time.Minute
	// No limit lasts longer than longestWait, so a later time is a wrong clock's.
	longestWait = time.Hour
)

// isLimit reports whether a failure asks us to wait. GitHub's secondary limit may say so only in words.
func isLimit(status int, header http.Header, message string) bool {
	switch status {
	case http.StatusTooManyRequests:
		return true
	case http.StatusServiceUnavailable:
		return header.Get("Retry-After") != ""
	case http.StatusForbidden:
		return header.Get("Retry-After") != "" || isUsedUp(header) ||
			strings.Contains(strings.ToLower(message), "rate limit")
	}
	return false
}

func isUsedUp(header http.Header) bool { return header.Get("X-RateLimit-Remaining") == "0" }

// check returns the limit's error while it lasts.
func (l *limit) check() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Now().Before(l.ends) {
		return l.err
	}
	return nil
}

// begin starts the limit that an answer's header describes, and returns its error.
func (l *limit) begin(header http.Header) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ends = time.Now().Add(defaultWait)
	l.err = &Unavailable{Reason: "it is limiting our requests"}
	if wait, ok := waitOf(header); ok {
		l.ends = time.Now().Add(min(max(wait, time.Second), longestWait))
		l.err.Until = l.ends
	}
	return l.err
}

// waitOf returns how long a header asks us to wait, or false if it does not say.
func waitOf(header http.Header) (time.Duration, bool) {
	if seconds, err := strconv.ParseInt(header.Get("Retry-After"), 10, 32); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	if at, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return time.Until(at), true
	}
	// Every answer has a reset time, which matters only once the hour's requests are used up.
	reset, err := strconv.ParseInt(header.Get("X-RateLimit-Reset"), 10, 64)
	if err != nil || !isUsedUp(header) {
		return 0, false
	}
	return time.Until(time.Unix(reset, 0)), true
}
