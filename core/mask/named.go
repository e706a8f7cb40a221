package mask

import (
	"regexp"
	"slices"
	"strings"
)

// A name is that of a secret if it has one of secretWords anywhere, or if a part of it, between "_", "-" and ".", ends
// in one of secretEndings or is one of secretParts. So max_tokens, author and path are not.
var (
	secretWords   = []string{"secret", "password", "passwd", "passphrase", "credential", "authorization", "cookie"}
	secretEndings = []string{"token", "key", "pass", "pwd", "auth"}
	secretParts   = []string{"pat", "pw", "sig", "signature", "dsn", "jwt", "creds", "webhook"}
)

// assignment is what stands between a name and its value in a shell, a header, a query, JSON, YAML or code.
var assignment = regexp.MustCompile(`^(?:\\?["']\]?)?(?: (?:=>|:=|={1,3}) ?|=|: ?)`)

func isSecretName(name string) bool {
	if containsAny(name, secretWords) {
		return true
	}
	for part := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '_' || r == '-' || r == '.' }) {
		part = strings.TrimRight(part, "0123456789")
		endsIn := func(ending string) bool { return strings.HasSuffix(part, ending) }
		if slices.Contains(secretParts, part) || slices.ContainsFunc(secretEndings, endsIn) {
			return true
		}
	}
	return false
}

func containsAny(s string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(s, word) })
}

func isNameByte(b byte) bool {
	isLetter := 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z'
	isDigit := '0' <= b && b <= '9'
	return isLetter || isDigit || b == '_' || b == '-' || b == '.'
}

// namedValues finds what is given to a variable, a flag, a header or a field that is named like a secret.
func namedValues(line string) (found []span) {
	for at := 0; at < len(line); {
		name := span{at, at}
		for name.end < len(line) && isNameByte(line[name.end]) {
			name.end++
		}
		at = max(name.end, at+1)
		if !isSecretName(strings.ToLower(line[name.start:name.end])) {
			continue
		}
		if value, ok := valueOf(line, name); ok {
			found = append(found, value)
			at = value.end
		}
	}
	return found
}

// valueOf returns the value that follows a name, if one does.
func valueOf(line string, name span) (span, bool) {
	before, after := line[:name.start], line[name.end:]
	separator := assignment.FindString(after)
	if separator == "" {
		// The second form is that of `npm config set NAME VALUE`.
		takesNextWord := line[name.start] == '-' || strings.HasSuffix(before, " set ")
		hasNextWord := strings.HasPrefix(after, " ") && !strings.HasPrefix(after, " --")
		return wordAt(line, name.end+1), takesNextWord && hasNextWord
	}
	start := name.end + len(separator)
	isHeader := separator[0] == ':' && containsAny(strings.ToLower(line[name.start:name.end]), headersWithSpaces)
	if !isHeader {
		return wordAt(line, start), true
	}
	// The value runs to the end of the quotes that the header is in, or else of the line.
	for _, quote := range []string{`\"`, `"`, `'`} {
		if strings.HasSuffix(before, quote) {
			return span{start, closingQuote(line, start, quote)}, true
		}
	}
	return span{start, len(line)}, true
}

var headersWithSpaces = []string{"authorization", "cookie"}
