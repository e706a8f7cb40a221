package gateway

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/clawcrew/clawcrew/tools/internal/standin"
)

// parsedLog is the log as far as it has been read. Many tests poll it at once, so each line is parsed once.
type parsedLog struct {
	mu sync.Mutex
	// offset is how many bytes have been read.
	offset int64
	lines  []logLine
}

type logLine struct {
	// text is "LEVEL message".
	text string
	at   time.Time
}

func (g *Gateway) logFile() string     { return filepath.Join(g.Dir, "gateway.log") }
func (g *Gateway) consoleFile() string { return filepath.Join(g.Dir, "console.log") }

// Console returns all that the gateway has printed.
func (g *Gateway) Console() string {
	text, _ := os.ReadFile(g.consoleFile()) // Before the first start there is none.
	return string(text)
}

// Log returns the lines of the gateway's log that hold words, each as "LEVEL message".
func (g *Gateway) Log(words string) []string {
	var texts []string
	for _, line := range g.log.find(g.logFile(), words) {
		texts = append(texts, line.text)
	}
	return texts
}

// LogTimes returns when each of those lines was written.
func (g *Gateway) LogTimes(words string) []time.Time {
	var times []time.Time
	for _, line := range g.log.find(g.logFile(), words) {
		times = append(times, line.at)
	}
	return times
}

// find returns the lines of the log at a path that hold words.
func (l *parsedLog) find(path, words string) []logLine {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.readNewLines(path)
	var found []logLine
	for _, line := range l.lines {
		if strings.Contains(line.text, words) {
			found = append(found, line)
		}
	}
	return found
}

func (l *parsedLog) readNewLines(path string) {
	file, err := os.Open(path)
	if err != nil {
		return // Before the first start there is no log.
	}
	defer file.Close()
	// After an error, the next look reads the rest.
	fresh, _ := io.ReadAll(io.NewSectionReader(file, l.offset, math.MaxInt64-l.offset))
	// The last line may be half written.
	whole := fresh[:bytes.LastIndexByte(fresh, '\n')+1]
	l.offset += int64(len(whole))

	for line := range bytes.Lines(whole) {
		var record struct {
			Message string
			Time    time.Time
			Meta    struct{ LogLevelName string } `json:"_meta"`
		}
		if err := json.Unmarshal(line, &record); err != nil {
			continue
		}
		l.lines = append(l.lines, logLine{text: record.Meta.LogLevelName + " " + record.Message, at: record.Time})
	}
}

// WaitLog waits until count lines of the log hold words.
func (g *Gateway) WaitLog(ctx context.Context, words string, count int) error {
	return standin.Until(ctx, "the log to say "+words, func() bool { return len(g.Log(words)) >= count })
}
