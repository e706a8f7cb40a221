package mask

import "strings"

// quotes are what opens and closes a part of a word that may have spaces.
var quotes = []struct{ open, close string }{
	{`\"`, `\"`}, {`"`, `"`}, {`'`, `'`}, {"`", "`"}, {"$(", ")"},
}

// wordAt returns the shell's word that begins at start, with its quotes. One that is never closed takes the whole rest.
func wordAt(line string, start int) span {
	rest, wasMasked := strings.CutPrefix(line[min(start, len(line)):], Hidden)
	if wasMasked && endsValue(rest) {
		return span{start, start + len(Hidden)}
	}
	at := start
	for at < len(line) && !strings.ContainsRune(" ;&|", rune(line[at])) {
		open, closing := quoteAt(line[at:])
		switch {
		case open == "" && line[at] == '\\':
			at += 2
		case open == "":
			at++
		case at > start && open == closing && endsValue(line[at+len(open):]):
			// This quote closes one that began before the name, as in "TOKEN=abc".
			return span{start, at}
		default:
			at = closingQuote(line, at+len(open), closing) + len(closing)
			if at < len(line) && endsValue(line[at:]) {
				return span{start, at}
			}
		}
	}
	return span{start, min(at, len(line))}
}

// quoteAt returns the quote that s starts with, and what closes it. Both are "" if there is none.
func quoteAt(s string) (open, closing string) {
	for _, quote := range quotes {
		if strings.HasPrefix(s, quote.open) {
			return quote.open, quote.close
		}
	}
	return "", ""
}

// endsValue reports whether what follows a quote is no part of the same value.
func endsValue(rest string) bool {
	return rest == "" || strings.ContainsRune(" ;&|,)]}", rune(rest[0]))
}

// closingQuote returns where the next such quote is that is not escaped, or else the end of the line.
func closingQuote(line string, from int, quote string) int {
	for at := from; at < len(line); at++ {
		if strings.HasPrefix(line[at:], quote) {
			return at
		}
		if line[at] == '\\' && quote != "'" {
			at++
		}
	}
	return len(line)
}
