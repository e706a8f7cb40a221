package gateway

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/clawcrew/clawcrew/tools/internal/standin"
)

// parsedLog is the log as far as it has been read. Many tests poll it at once, so each line is parsed once.
type parsedLog struct {
	sync.Mutex
	read  int64
	lines []string
	times []time.Time
}

func (g *Gateway) logFile() string     { return filepath.Join(g.Dir, "gateway.log") }
func (g *Gateway) consoleFile() string { return filepath.Join(g.Dir, "console.log") }

// Console is all that the gateway has printed.
func (g *Gateway) Console() string {
	text, _ := os.ReadFile(g.consoleFile()) // Before the first start there is none.
	return string(text)
}

// Log returns the lines of the gateway's log that hold words, each as "LEVEL message".
func (g *Gateway) Log(words string) []string {
	lines, _ := g.readLog(words)
	return lines
}

// LogTimes returns when each of those lines was written.
func (g *Gateway) LogTimes(words string) []time.Time {
	_, times := g.readLog(words)
	return times
}

func (g *Gateway) readLog(words string) (lines []string, times []time.Time) {
	g.log.Lock()
	defer g.log.Unlock()
	file, err := os.Open(g.logFile())
	if err != nil {
		return nil, nil // Before the first start there is none.
	}
	defer file.Close()
	fresh, _ := io.ReadAll(io.NewSectionReader(file, g.log.read, 1<<40)) // The next look reads the rest.
	fresh = fresh[:bytes.LastIndexByte(fresh, '\n')+1]                   // The last line may be half written.
	g.log.read += int64(len(fresh))
	for line := range bytes.Lines(fresh) {
		var record struct {
			Message string
			Time    time.Time
			Meta    struct{ LogLevelName string } `json:"_meta"`
		}
		if json.Unmarshal(line, &record) == nil {
			g.log.lines, g.log.times = append(
				g.log.lines,
				record.Meta.LogLevelName+" "+record.Message,
			), append(
				g.log.times,
				record.Time,
			)
		}
	}
	for i, line := range g.log.lines {
		if strings.Contains(line, words) {
			lines, times = append(lines, line), append(times, g.log.times[i])
		}
	}
	return lines, times
}

// WaitLog waits until count lines of the log hold words.
func (g *Gateway) WaitLog(ctx context.Context, words string, count int) error {
	return standin.Until(ctx, "the log to say "+words, func() bool { return len(g.Log(words)) >= count })
}
