package results

import (
	"bytes"
	"encoding/json"
	"io"
	"regexp"
	"strings"
)

// maxLine is how much of one line of output is looked at.
const maxLine = 64 << 10

// Output reads what a command prints, for the runners that report there: go test, node --test and Cargo.
type Output struct {
	Run
	// Rest gets the output, less what Go prints of tests that pass.
	Rest io.Writer

	line   []byte
	golang goOutput
	node   nodeOutput
	// target is the file whose tests Cargo is running.
	target string
}

func (o *Output) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		if o.line = append(o.line, part...); len(o.line) >= maxLine || bytes.HasSuffix(part, []byte("\n")) {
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

var colours = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)

func (o *Output) read(raw string) {
	if strings.HasPrefix(raw, `{"Time":`) { // go test -json
		var event struct{ Action, Package, Test, Output string }
		if json.Unmarshal([]byte(raw), &event) == nil && event.Action != "" {
			if status := goStatuses[strings.ToUpper(event.Action)]; status != "" && event.Test != "" {
				o.add(status, event.Package, event.Test)
			}
			o.saw(Go)
			_, _ = io.WriteString(o.Rest, event.Output)
			return
		}
	}
	line := strings.TrimRight(colours.ReplaceAllString(raw, ""), "\r\n")
	if !o.golang.read(&o.Run, line, o.Rest) {
		_, _ = io.WriteString(o.Rest, raw)
	}
	o.node.read(&o.Run, line)
	o.readCargo(line)
}

// The runners.
const (
	Go    = "go test"
	Node  = "node --test"
	Cargo = "cargo test"
	Jest  = "Jest or Vitest"
	JUnit = "JUnit XML"
)

var (
	cargoTarget = regexp.MustCompile(
		`^\s+(?:Running (?:unittests )?(\S+) \(.*?([\w-]+)-[0-9a-f]+(?:\.exe)?\)|(Doc-tests \S+))$`,
	)
	cargoTest = regexp.MustCompile(
		`^test (.+?)(?: \(line \d+\))?(?: - (?:should panic|compile fail|compile))? \.\.\. (ok|FAILED|ignored)\b`,
	)
)

func (o *Output) readCargo(line string) {
	if found := cargoTarget.FindStringSubmatch(line); found != nil {
		o.saw(Cargo)
		o.target = strings.TrimSpace(found[2] + " " + found[1] + found[3])
	} else if found := cargoTest.FindStringSubmatch(line); found != nil {
		o.saw(Cargo)
		o.add(map[string]Status{"ok": Passed, "FAILED": Failed, "ignored": Skipped}[found[2]], o.target, found[1])
	}
}
