package github

import (
	"net/http"
	"strconv"
	"time"
)

const hourlyLimit = 5000

// limits are GitHub's two kinds. The primary one is a number of requests for each hour,
// and the secondary one a pause after a burst.
type limits struct {
	remaining int
	reset     time.Time

	pauseEnds  time.Time
	retryAfter bool
}

// Remaining returns how many requests are left of the primary limit.
func (s *Server) Remaining() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.limits.remaining
}

// LimitPrimary leaves some requests until a time.
func (s *Server) LimitPrimary(remaining int, reset time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.limits.remaining = remaining
	s.limits.reset = reset.Truncate(time.Second)
}

// LimitSecondary refuses every request for a while. retryAfter says whether the answers tell for how long.
func (s *Server) LimitSecondary(pause time.Duration, retryAfter bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.limits.pauseEnds = time.Now().Add(pause)
	s.limits.retryAfter = retryAfter
}

func (l *limits) reached() bool { return l.remaining == 0 || time.Now().Before(l.pauseEnds) }

// renew starts a new hour once the last one is over.
func (l *limits) renew() {
	if !time.Now().Before(l.reset) {
		l.remaining = hourlyLimit
		l.reset = time.Now().Add(time.Hour)
	}
}

func (l *limits) refuse(c *call) (int, any) {
	const usedUp = "API rate limit exceeded for user ID 1."
	switch {
	case l.remaining == 0 && c.URL.Path == "/api/graphql":
		return graphQLError("RATE_LIMITED", usedUp)
	case l.remaining == 0:
		return failure(http.StatusForbidden, usedUp)
	case l.retryAfter:
		c.reply.Set("Retry-After", strconv.Itoa(int(time.Until(l.pauseEnds).Seconds())+1))
	}

	const paused = "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."
	return failure(http.StatusForbidden, paused)
}

// count takes a request from the primary limit, unless it found nothing changed, and says what is left.
func (l *limits) count(status int, reply http.Header) {
	if status != http.StatusNotModified {
		l.remaining = max(l.remaining-1, 0)
	}
	reply.Set("X-RateLimit-Limit", strconv.Itoa(hourlyLimit))
	reply.Set("X-RateLimit-Remaining", strconv.Itoa(l.remaining))
	reply.Set("X-RateLimit-Reset", strconv.FormatInt(l.reset.Unix(), 10))
}
