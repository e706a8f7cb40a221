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

// begin notes that a run of an agent was refused, and returns how long its next must wait.
// reset is when the provider has said that its limit ends, or the zero time.
func (o *outages) begin(agentID string, retry task.Backoff, reset time.Time) (wait time.Duration) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.agents == nil {
		o.agents = map[string]outage{}
	}
	now := time.Now()
	known := o.agents[agentID]
	if !now.Before(known.until) { // Runs that fail together are one try.
		known.tries++
		known.until = now.Add(retry.After(known.tries))
	}
	if reset.After(known.until) {
		known.until = reset
	}
	o.agents[agentID] = known
	return known.until.Sub(now) + time.Millisecond
}

// end notes that an agent's model has answered, and reports whether it had an outage.
func (o *outages) end(agentID string) (wasOn bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	_, wasOn = o.agents[agentID]
	delete(o.agents, agentID)
	return wasOn
}

// width returns how many runs an agent may have now.
func (o *outages) width(agentID string, usual int) int {
	o.mu.Lock()
	defer o.mu.Unlock()
	known, isOn := o.agents[agentID]
	switch {
	case !isOn:
		return usual
	case time.Now().Before(known.until):
		return 0
	}
	return 1
}
