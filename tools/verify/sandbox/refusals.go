package sandbox

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/network"
)

// maxRefusals is how many different hosts a cell remembers having refused.
const maxRefusals = 50

func (c *Cell) refusalsFile() string { return c.privatePath("refused") }

// Refused returns the hosts that the cell's commands have asked for in vain, the earliest first, each as the entry
// that would allow it. A name is its asker's own choice, and may carry a secret. Call this before Close.
func (c *Cell) Refused() (hosts []string) {
	if c.Root == "" {
		return nil
	}
	content, _ := os.ReadFile(c.refusalsFile()) // Mostly nothing was refused.
	for host := range strings.FieldsSeq(string(content)) {
		if !slices.Contains(hosts, host) {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

// NoteRefusal records that the cell was refused a target. Any process may call it.
func (c *Cell) NoteRefusal(t network.Target) error {
	known := c.Refused()
	if len(known) >= maxRefusals || slices.Contains(known, t.String()) {
		return nil
	}
	file, err := os.OpenFile(c.refusalsFile(), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return fmt.Errorf("note a refused host: %w", err)
	}
	defer file.Close()
	if _, err := fmt.Fprintln(file, t); err != nil {
		return fmt.Errorf("note a refused host: %w", err)
	}
	return nil
}
