package text

import "strings"

// QuoteBar starts each line of a quotation.
const QuoteBar = "│ "

var lineBreaks = strings.NewReplacer("\n", "\n"+QuoteBar, "\u2028", "\n"+QuoteBar, "\u2029", "\n"+QuoteBar)

// Quote returns the first n bytes of someone's words with a bar before each
// line, so that they cannot pass for the lines around them.
func Quote(s string, n int) string {
	return QuoteBar + lineBreaks.Replace(Printable(Head(strings.TrimSpace(s), n)))
}
