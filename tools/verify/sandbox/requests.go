package sandbox

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/network"
)

// maxNoted is how many different hosts a cell remembers of each kind.
const maxNoted = 50

// The cell's lists of hosts. Each is a file with a host on each line.
const (
	refusedList  = "refused"
	borrowedList = "borrowed"
)

// Refused returns the hosts that the cell's commands have asked for in vain, the earliest first, each as the entry
// that would allow it. A name is its asker's own choice, and may carry a secret. Call this before Close.
func (c *Cell) Refused() []string { return c.noted(refusedList) }

// TakeRefused is Refused, and also empties that list. Call it only while no command runs.
func (c *Cell) TakeRefused() []string {
	hosts := c.Refused()
	_ = os.Remove(c.privatePath(refusedList)) // Mostly nothing was refused.
	return hosts
}

// Borrowed returns the entries of the policy's Lent that the cell's commands have used. Call this before Close.
func (c *Cell) Borrowed() []string { return c.noted(borrowedList) }

// NoteRequest records that the cell has asked for a target, if that is refused or lent. Any process may call it.
func (c *Cell) NoteRequest(t network.Target) error {
	if c.Network.Decide(t) == network.Refused {
		return c.note(refusedList, t.String())
	}
	if entry := c.Network.LentFor(t); entry != "" {
		return c.note(borrowedList, entry)
	}
	return nil
}

func (c *Cell) noted(list string) (hosts []string) {
	if c.Root == "" {
		return nil
	}
	content, _ := os.ReadFile(c.privatePath(list)) // Mostly there is none.
	for host := range strings.FieldsSeq(string(content)) {
		// Where writePaths has opened the whole temporary folder, a command could have written anything here.
		_, err := network.ParseRule(host)
		if err == nil && !slices.Contains(hosts, host) {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

func (c *Cell) note(list, host string) error {
	known := c.noted(list)
	if len(known) >= maxNoted || slices.Contains(known, host) {
		return nil
	}
	file, err := os.OpenFile(c.privatePath(list), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return fmt.Errorf("note a %s host: %w", list, err)
	}
	defer file.Close()
	if _, err := fmt.Fprintln(file, host); err != nil {
		return fmt.Errorf("note a %s host: %w", list, err)
	}
	return nil
}
