package text_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/text"
)

func TestQuotedCodeBecomesABlockForTheChat(t *testing.T) {
	for words, want := range map[string]string{
		"Use:\n```go\na()\n\tb()\n```\nDone.": "│ Use:\n```go\n│ a()\n│ \tb()\n```\n│ Done.",
		"~~~\n```\n~~~":                       "```\n│ ˋˋˋ\n```",
		"```\nnever closed":                   "```\n│ never closed\n```",
		"Say ```a``` here":                    "│ Say ```a``` here",
	} {
		lifted, reopening := text.LiftFences(text.Quote(words, 100) + "\nOurs")
		same(t, words, lifted+reopening, want+"\nOurs")
	}
	_, reopening := text.LiftFences("│ ```go\n│ a()")
	next, _ := text.LiftFences(reopening + "│ b()\n│ ```\n│ Done.")
	same(t, "the next part", next, "```go\n│ b()\n```\n│ Done.")
}

func TestLiftedFencesTakeInNoLineOfOurs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := madeOf("a", " ", "\n", "\n", "```", "`", "~~~").Draw(t, "words")
		lifted, _ := text.LiftFences(text.Quote(words, 100) + "\nOurs")
		fences := 0
		for line := range strings.SplitSeq(strings.TrimSuffix(lifted, "Ours"), "\n") {
			if strings.HasPrefix(line, "```") {
				fences++
			} else if line != "" && !strings.HasPrefix(line, text.QuoteBar) {
				t.Fatalf("a line is not quoted: %q", lifted)
			}
		}
		same(t, "fences left open", fences%2, 0)
	})
}
