package gateway

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/clawcrew/clawcrew/tools/internal/standin"
)

func (g *Gateway) logFile() string     { return filepath.Join(g.Dir, "gateway.log") }
func (g *Gateway) consoleFile() string { return filepath.Join(g.Dir, "console.log") }

// Console is all that the gateway has printed.
func (g *Gateway) Console() string {
	text, _ := os.ReadFile(g.consoleFile()) // Before the first start there is none.
	return string(text)
}

// Log returns the lines of the gateway's log that hold words, each as "LEVEL message".
func (g *Gateway) Log(words string) (lines []string) {
	text, _ := os.ReadFile(g.logFile()) // Before the first start there is none.
	for line := range strings.Lines(string(text)) {
		var record struct {
			Message string
			Meta    struct{ LogLevelName string } `json:"_meta"`
		}
		if json.Unmarshal([]byte(line), &record) != nil {
			continue // The last line may be half written.
		}
		if line := record.Meta.LogLevelName + " " + record.Message; strings.Contains(line, words) {
			lines = append(lines, line)
		}
	}
	return lines
}

// WaitLog waits until count lines of the log hold words.
func (g *Gateway) WaitLog(ctx context.Context, words string, count int) error {
	return standin.Until(ctx, "the log to say "+words, func() bool { return len(g.Log(words)) >= count })
}
