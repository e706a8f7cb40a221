package patch

import (
	"fmt"
	"strings"
	"unicode"
)

// Visible spells out the characters by which code or a file's name could read as other than it is, as in <U+200B>.
// A carriage return is <CR>.
func Visible(s string) string {
	if !strings.ContainsFunc(s, misleads) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		switch {
		case r == '\r':
			b.WriteString("<CR>")
		case misleads(r):
			fmt.Fprintf(&b, "<%U>", r)
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

// misleads reports whether a character shows as nothing, passes for a space, or moves the text around it.
func misleads(r rune) bool {
	const blankBraille = '\u2800'
	if r <= unicode.MaxASCII {
		return unicode.IsControl(r) && r != '\t' && r != '\n'
	}
	return r == blankBraille || unicode.In(r, unseen...)
}

// unseen has the classes of control, format, space and other blank characters.
var unseen = []*unicode.RangeTable{
	unicode.Cc, unicode.Cf, unicode.Z, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector,
}
