package results

import (
	"bytes"
	"io"
	"regexp"
	"strings"
)

// maxLine is how much of one line of output is looked at.
const maxLine = 64 << 10

// Output reads what a command prints, for the runners that report there: go test, node --test, Bun, Cargo and nextest.
type Output struct {
	Run
	// Rest gets the output, less what Go prints of tests that pass.
	Rest io.Writer

	// line is the start of a line whose end has not come yet.
	line    []byte
	golang  goOutput
	node    nodeOutput
	cargo   cargoOutput
	bun     bunOutput
	nextest nextestOutput
	// plain is room for a line without its colours.
	plain []byte
}

func (o *Output) Write(p []byte) (int, error) {
	rest := p
	if len(o.line) > 0 {
		end := bytes.IndexByte(rest, '\n') + 1
		o.line = append(o.line, rest[:end]...)
		rest = rest[end:]
		if end > 0 {
			o.readWaiting()
		}
	}
	whole := bytes.LastIndexByte(rest, '\n') + 1
	o.readLines(rest[:whole])
	o.line = append(o.line, rest[whole:]...)
	if len(o.line) >= maxLine {
		o.readWaiting()
	}
	return len(p), nil
}

func (o *Output) readWaiting() {
	o.readLines(o.line)
	o.line = o.line[:0]
}

// readLines parses the lines that may be a runner's. The others, of which there can be millions, go on in bulk.
func (o *Output) readLines(lines []byte) {
	coloured := bytes.IndexByte(lines, escape) >= 0
	hasGoMarks := bytes.Contains(lines, []byte("=== "))
	if !coloured && !hasGoMarks && o.cargo.open == "" && !mayHoldResults(lines) {
		o.passOn(lines)
		return
	}
	passed, at := 0, 0
	for raw := range bytes.Lines(lines) {
		line := raw
		if coloured {
			o.plain = appendPlain(o.plain[:0], raw)
			line = o.plain
		}
		line = trimBreak(line)
		if mayBeResult(line) || o.cargo.awaits(line) || hasGoMarks && bytes.Contains(line, []byte("=== ")) {
			o.passOn(lines[passed:at])
			o.read(raw, string(line))
			passed = at + len(raw)
		}
		at += len(raw)
	}
	o.passOn(lines[passed:])
}

func (o *Output) passOn(lines []byte) {
	if o.golang.speaking != "" {
		o.golang.hold(lines)
		return
	}
	_, _ = o.Rest.Write(lines)
}

// Close reads the end of the output.
func (o *Output) Close() {
	o.readWaiting()
	o.golang.flush(o.Rest)
}

func (o *Output) read(raw []byte, line string) {
	if event, ok := parseGoEvent(line); ok {
		event.addTo(&o.Run)
		_, _ = io.WriteString(o.Rest, event.Output)
		return
	}
	taken := o.golang.read(&o.Run, line, o.Rest)
	if !taken {
		_, _ = o.Rest.Write(raw)
	}
	o.node.read(&o.Run, line)
	o.bun.read(&o.Run, line)
	o.nextest.read(&o.Run, line)
	if !o.nextest.running { // It passes on what each test's own process prints.
		o.cargo.read(&o.Run, line)
	}
}

// match spares the pattern a line that lacks a part of every match, which is far quicker to see.
func match(pattern *regexp.Regexp, part, line string) []string {
	if !strings.Contains(line, part) {
		return nil
	}
	return pattern.FindStringSubmatch(line)
}
