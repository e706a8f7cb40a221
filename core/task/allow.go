package task

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/network"
	"github.com/clawcrew/clawcrew/core/text"
)

var allowCommand = Command{
	Action:     Allow,
	Help:       "Let one task and its checks reach a host, and unblock it.",
	Label:      "Allow",
	Note:       Note{Name: "host", Help: "The host, such as api.example.com.", Required: true},
	permission: onlyPeople,
	offered:    func(t *Task) bool { return len(t.HostsToAllow()) > 0 },
	do:         Task.allow,
}

// maxLent is how many hosts one task may be allowed.
const maxLent = 20

// tokenMark starts a HostToken. No host has it.
const tokenMark = "#"

// HostToken stands for a refused host in a button, which has no room for a long name.
// It is too long for whoever chooses the names to find two with the same token.
func HostToken(host string) string {
	return fmt.Sprintf("%s%.12x", tokenMark, sha256.Sum256([]byte(host)))
}

// allow lends the task a host, and has it go on if a refusal may be what stopped it.
func (t Task) allow(m *Move, op string, now time.Time) (Task, error) {
	host, err := t.hostToLend(m.Note)
	if err != nil {
		return Task{}, err
	}
	// An old button is no answer to what the task has stopped for since.
	isOldButton := strings.HasPrefix(m.Note, tokenMark) && !slices.Contains(t.HostsToAllow(), host)
	t.Lent = append(slices.Clone(t.Lent), host)
	m.Note = fmt.Sprintf("A person has allowed %s for this task and its checks.", text.Code(host))
	switch {
	case isOldButton && (t.Status == Blocked || t.State.Hold != nil):
	case t.blockedInItsWork():
		m.Action = Unblock
		return t.unblock(m, op, now)
	case t.State.Hold != nil && len(t.State.Hold.Hosts) > 0:
		t.State.Hold = nil
		t.retryNow(now)
	case t.Stage() == StageWorking:
		t.tellWorker(m.Note + " For that, any command that you had left running has been ended.")
		t.wakeToRead(op, now)
	}
	return t.log(Entry{Op: op, Action: Allow, By: m.by, Note: m.Note}, now)
}

// hostToLend reads what a person has typed or pressed, and refuses a host that the task cannot be lent.
func (t *Task) hostToLend(given string) (string, error) {
	switch {
	case t.Ended():
		return "", refuse(WrongStatus, "task %s %s, so it needs no host", t.ID, t.Stage().Predicate())
	case !t.InRepo:
		return "", refuse(WrongStatus, "task %s is in no repository, so there is no host to allow for it", t.ID)
	case text.Blank(given):
		return "", checkGiven("host", given)
	}
	host := strings.ToLower(strings.Trim(strings.TrimSpace(given), "`")) // It may be copied from a message.
	if strings.HasPrefix(host, tokenMark) {
		at := slices.IndexFunc(t.Refused, func(refused string) bool { return HostToken(refused) == host })
		if at < 0 {
			return "", t.changedSince("what task " + t.ID + " asks")
		}
		host = t.Refused[at]
	}
	if _, err := network.ParseAllowed(host); err != nil {
		return "", refuse(BadInput, "%v", err)
	}
	switch {
	case slices.Contains(t.Lent, host):
		return "", refuse(BadInput, "task %s may reach %s already", t.ID, text.Code(host))
	case len(t.Lent) >= maxLent:
		const format = "task %s has been allowed %d hosts, which is the limit; add them to the project's allowHosts"
		return "", refuse(TooLarge, format, t.ID, maxLent)
	}
	return host, nil
}

// retryNow ends the wait of a step that has been put off.
func (t *Task) retryNow(now time.Time) {
	if c := t.State.Claim; c != nil && c.State == waiting {
		t.editClaim(func(c *Claim) { c.Due = now.UnixMilli() })
	}
}
