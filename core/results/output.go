package results

import (
	"bytes"
	"io"
	"regexp"
	"strings"
)

// maxLine is how much of one line of output is looked at.
const maxLine = 64 << 10

var colours = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)

// Output reads what a command prints, for the runners that report there: go test, node --test and Cargo.
type Output struct {
	Run
	// Rest gets the output, less what Go prints of tests that pass.
	Rest io.Writer

	// line is the start of a line whose end has not come yet.
	line   []byte
	golang goOutput
	node   nodeOutput
	cargo  cargoOutput
}

func (o *Output) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		o.line = append(o.line, part...)
		if len(o.line) >= maxLine || bytes.HasSuffix(part, []byte("\n")) {
			o.read(string(o.line))
			o.line = o.line[:0]
		}
	}
	return len(p), nil
}

// Close reads the end of the output.
func (o *Output) Close() {
	o.read(string(o.line))
	o.golang.flush(o.Rest)
}

func (o *Output) read(raw string) {
	if event, ok := parseGoEvent(raw); ok {
		event.addTo(&o.Run)
		_, _ = io.WriteString(o.Rest, event.Output)
		return
	}
	line := strings.TrimRight(colours.ReplaceAllString(raw, ""), "\r\n")
	taken := o.golang.read(&o.Run, line, o.Rest)
	if !taken {
		_, _ = io.WriteString(o.Rest, raw)
	}
	o.node.read(&o.Run, line)
	o.cargo.read(&o.Run, line)
}
