package task

import (
	"slices"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/network"
)

// Hosts is what a task has had to do with the closed network. Each host is an entry in the form of allowHosts.
type Hosts struct {
	// Lent are those that a person has allowed for this task and its checks.
	Lent []string `json:"clawcrew_lent_hosts,omitempty"`
	// Refused are those that its agents and its checks have asked for in vain, the earliest first.
	// A name is its asker's own choice, and may carry a secret.
	Refused []string `json:"clawcrew_refused_hosts,omitempty"`
	// Wanted are those of them that may be why the work stops: its worker or a failed check has asked for them,
	// since the last ship and since a person last stepped in.
	Wanted []string `json:"clawcrew_wanted_hosts,omitempty"`
}

// How many of the latest hosts a task keeps.
const (
	maxRefused = 100
	maxWanted  = 20
)

// withHosts returns a list with those hosts added that it lacks.
func withHosts(list, hosts []string, most int) []string {
	for _, host := range hosts {
		if !slices.Contains(list, host) {
			list = append(slices.Clone(list), host)
		}
	}
	return lastFew(list, most)
}

func (h *Hosts) remember(refused []string) { h.Refused = withHosts(h.Refused, refused, maxRefused) }

func (h *Hosts) want(refused []string) {
	h.remember(refused)
	h.Wanted = withHosts(h.Wanted, refused, maxWanted)
}

// RefusedToWorker records hosts that the task's worker, or its folder's setup, has asked for in vain.
func RefusedToWorker(hosts []string) Event {
	return edit(func(t *Task, _ time.Time) bool {
		was := t.Hosts
		t.want(hosts)
		return !slices.Equal(was.Refused, t.Refused) || !slices.Equal(was.Wanted, t.Wanted)
	})
}

// RefusedToReviewer records a host that the task's reviewer has asked for in vain. No person is asked to allow it.
func RefusedToReviewer(host string) Event {
	return edit(func(t *Task, _ time.Time) bool {
		known := slices.Contains(t.Refused, host)
		t.remember([]string{host})
		return !known
	})
}

// HostsToAllow returns the refused hosts that may be what the task has stopped for, the likeliest first.
func (t *Task) HostsToAllow() []string {
	var hosts []string
	switch {
	case t.blockedInItsWork():
		hosts = namedFirst(t.Wanted, t.BlockedReason)
	case t.heldBy(Quiet):
		hosts = namedFirst(t.Wanted, t.State.Hold.Words)
	case t.State.Hold != nil && t.Open():
		hosts = slices.Clone(t.State.Hold.Hosts)
	}
	return slices.DeleteFunc(hosts, func(host string) bool { return !t.mayLend(host) })
}

// blockedInItsWork reports whether the task is blocked, and not by a wait or a budget.
func (t *Task) blockedInItsWork() bool {
	cause := t.BlockCause()
	return t.Status == Blocked && !cause.waits() && cause != ByBudget
}

// namedFirst orders hosts for a reader: those that some words name, and then the others, the latest first.
func namedFirst(hosts []string, words string) []string {
	var named, others []string
	words = strings.ToLower(words)
	for _, host := range hosts {
		name, _, _ := strings.Cut(host, ":")
		if strings.Contains(words, name) {
			named = append(named, host)
		} else {
			others = append(others, host)
		}
	}
	slices.Reverse(others)
	return append(named, others...)
}

// mayLend reports whether lending a refused host would open it.
func (h *Hosts) mayLend(host string) bool {
	target, err := network.ParseTarget(host, 443)
	if err != nil || target.IsThisMachine() {
		return false
	}
	return network.Policy{Lent: h.Lent}.Decide(target) == network.Refused
}

// HostNames returns the hosts whose names must be neither a link in a chat, nor on a forge.
func (h *Hosts) HostNames() []string { return slices.Concat(h.Refused, h.Lent) }

// HostsAsCode returns a text for a chat, with each of the task's hosts in it as code.
func (h *Hosts) HostsAsCode(words string) string { return network.AsCode(words, h.HostNames()) }

// ForForge returns the task as a forge or a commit may have it, with none of its hosts in its texts.
func (t *Task) ForForge() *Task { return new(t.Concealed(network.Concealer(t.HostNames()))) }

// Concealed returns the task with each text that goes to a forge passed through conceal.
func (t Task) Concealed(conceal func(string) string) Task {
	t.Title = conceal(t.Title)
	t.ShipTitle = conceal(t.ShipTitle)
	t.DefinitionOfDone = conceal(t.DefinitionOfDone)
	t.Summary = conceal(t.Summary)
	t.Remarks = slices.Clone(t.Remarks)
	for i, remark := range t.Remarks {
		t.Remarks[i].Question = conceal(remark.Question)
		t.Remarks[i].Text = conceal(remark.Text)
	}
	t.editChange(func(c *Change) {
		c.Results = slices.Clone(c.Results)
		for i, result := range c.Results {
			c.Results[i].Notes = conceal(result.Notes)
		}
		if c.Proof != nil {
			c.Proof = c.Proof.Concealed(conceal)
		}
	})
	return t
}
