package engine

import (
	"sync"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
)

// outages are the agents whose runs are being refused. Each gets one run now and then, to see if that is over.
type outages struct {
	mu     sync.Mutex
	agents map[string]outage
}

type outage struct {
	tries int
	until time.Time
}

func (o *outages) begin(agentID string, retry task.Backoff) (wait time.Duration) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.agents == nil {
		o.agents = map[string]outage{}
	}
	now, known := time.Now(), o.agents[agentID]
	if !now.Before(known.until) { // Runs that fail together are one try.
		known = outage{known.tries + 1, now.Add(retry.After(known.tries + 1))}
		o.agents[agentID] = known
	}
	return known.until.Sub(now) + time.Millisecond
}

func (o *outages) end(agentID string) (wasOn bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	_, wasOn = o.agents[agentID]
	delete(o.agents, agentID)
	return wasOn
}

func (o *outages) width(agentID string, usual int) int {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch known, on := o.agents[agentID]; {
	case !on:
		return usual
	case time.Now().Before(known.until):
		return 0
	}
	return 1
}
