package results

import "bytes"

// This file tells cheaply which lines no parser needs to see. A parser of a new kind of line needs an entry here.

const escape = 0x1b

// resultStarts has the starts of the lines that are parsed, after their indent, by their first byte.
var resultStarts = func() (byFirst [256][]string) {
	for _, start := range []string{
		`{"Time":`, "ok ", "FAIL\t", "?   \t", // Go
		"TAP version ", "not ok ", "# Subtest: ", "# duration_ms ", "▶ ", "✔ ", "✖ ", "﹣ ", "⚠ ", "ℹ tests ", // Node
		"test ", "Running ", "Doc-tests ", // Cargo
		"bun test v", "Ran ", "(pass) ", "(fail) ", "(skip) ", "(todo) ", "✓ ", "✗ ", "» ", "✎ ", // Bun
		"Starting ", // nextest
	} {
		byFirst[start[0]] = append(byFirst[start[0]], start)
	}
	return byFirst
}()

// mayHoldResults is false for lines with no space, tab, colon or parenthesis, since each result has one.
func mayHoldResults(lines []byte) bool {
	for _, b := range []byte(" \t:)") {
		if bytes.IndexByte(lines, b) >= 0 {
			return true
		}
	}
	return false
}

// mayBeResult takes a line without its colours and its line break.
func mayBeResult(line []byte) bool {
	indent := 0
	for indent < len(line) && line[indent] == ' ' {
		indent++
	}
	text := line[indent:]
	if len(text) == 0 {
		return false
	}
	for _, start := range resultStarts[text[0]] {
		if len(text) >= len(start) && string(text[:len(start)]) == start {
			return true
		}
	}
	switch last := text[len(text)-1]; {
	case last == ':': // Bun's headings
		return true
	case last == ')' && bytes.Contains(text, []byte("--- ")): // Go's results
		return true
	case text[0] == '\t':
		return bytes.Contains(text, []byte("\tcoverage: "))
	}
	// The status of a test in nextest, and its summary.
	isCapital := 'A' <= text[0] && text[0] <= 'Z'
	return isCapital && len(line) > nextestStatusWidth+1 && bytes.Contains(line[:nextestStatusWidth+2], []byte(" ["))
}

func trimBreak(line []byte) []byte {
	for len(line) > 0 && (line[len(line)-1] == '\n' || line[len(line)-1] == '\r') {
		line = line[:len(line)-1]
	}
	return line
}

// appendPlain appends a line less the codes that colour it.
func appendPlain(plain, line []byte) []byte {
	for {
		at := bytes.IndexByte(line, escape)
		if at < 0 {
			return append(plain, line...)
		}
		plain = append(plain, line[:at]...)
		end := at + 1
		for end < len(line) && isCodeParameter(line[end]) {
			end++
		}
		line = line[min(end+1, len(line)):]
	}
}

func isCodeParameter(b byte) bool { return '0' <= b && b <= '9' || b == '[' || b == ';' || b == '?' }
