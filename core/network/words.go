package network

import (
	"fmt"
	"strings"
)

// maxShown is how many refused hosts a text names. Each name is its asker's own choice, and may carry a secret.
const maxShown = 3

// List names the first few hosts as code, so that no chat makes a link of one, and counts the rest.
func List(hosts []string) string {
	shown := hosts[:min(len(hosts), maxShown)]
	list := "`" + strings.Join(shown, "`, `") + "`"
	if rest := len(hosts) - len(shown); rest > 0 {
		return fmt.Sprintf("%s and %d more", list, rest)
	}
	return list
}

// Refusal is the answer to whoever has asked for hosts that are not allowed.
func Refusal(hosts ...string) string {
	const advice = "Do not look for a way around that. If the work needs it, stop and name the host: " +
		"a person can allow it."
	return fmt.Sprintf("The network is closed to %s. %s", List(hosts), advice)
}
