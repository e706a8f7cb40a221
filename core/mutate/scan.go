package mutate

import "strings"

// Each function here takes the rest of a source, and returns the length of what that starts with.

// through measures a text that ends with a closer, or else with the source.
func through(rest string, opener int, closer string) int {
	end := strings.Index(rest[opener:], closer)
	if end < 0 {
		return len(rest)
	}
	return opener + end + len(closer)
}

// escapedThrough is through for a text in which a backslash hides the next byte.
func escapedThrough(rest string, opener int, closer string) int {
	for i := opener; i < len(rest); i++ {
		if rest[i] == '\\' {
			i++
		} else if strings.HasPrefix(rest[i:], closer) {
			return i + len(closer)
		}
	}
	return len(rest)
}

// shortString measures a string in the quotes that rest starts with. One that is not closed ends with its line.
func shortString(rest string) int {
	for i := 1; i < len(rest); i++ {
		switch rest[i] {
		case '\\':
			i++
			if strings.HasPrefix(rest[i:], "\r\n") {
				i++
			}
		case '\n':
			return i
		case rest[0]:
			return i + 1
		}
	}
	return len(rest)
}

// slashComment measures a comment of Go's or JavaScript's.
func slashComment(source string, at int) int {
	rest := source[at:]
	switch {
	case strings.HasPrefix(rest, "//"):
		return through(rest, 2, "\n")
	case strings.HasPrefix(rest, "/*"):
		return through(rest, 2, "*/")
	}
	return 0
}
