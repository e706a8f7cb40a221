// Package fold reduces a text to what someone who searches for it would type on any keyboard.
package fold

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Text returns s in lower case, without accents, and with a plain spelling for each special letter:
// Łódź becomes lodz, and Straße strasse.
//
// The SQLite ledger stores folded words, so a change to the result needs a migration there.
func Text(s string) string {
	var folded strings.Builder
	for _, r := range s {
		if r <= unicode.MaxASCII {
			folded.WriteRune(unicode.ToLower(r))
			continue
		}
		for _, part := range decompose(r) {
			folded.WriteString(plain(part))
		}
	}
	return norm.NFC.String(folded.String())
}

// decompose splits a character from its accents. It also turns a ligature or a wide letter into ordinary letters,
// but leaves a symbol such as ™, which would otherwise become part of the word before it.
func decompose(r rune) string {
	if unicode.In(r, unicode.Letter, unicode.Digit) {
		return norm.NFKD.String(string(r))
	}
	return norm.NFD.String(string(r))
}

func plain(r rune) string {
	if unicode.Is(optional, r) {
		return ""
	}
	// Going through upper case unites the letters that have two lower cases, such as σ and ς.
	lower := unicode.ToLower(unicode.ToUpper(r))
	if spelling, special := spellings[lower]; special {
		return spelling
	}
	return string(lower)
}

// optional has the marks that a word is the same without. In other scripts a mark makes another letter.
var optional = &unicode.RangeTable{R16: []unicode.Range16{
	{Lo: 0x00ad, Hi: 0x00ad, Stride: 1}, // the soft hyphen
	{Lo: 0x0300, Hi: 0x036f, Stride: 1}, // Latin, Greek and Cyrillic accents
	{Lo: 0x0591, Hi: 0x05bd, Stride: 1}, // Hebrew accents and vowel points
	{Lo: 0x05c1, Hi: 0x05c2, Stride: 1}, // the dots of shin and sin
	{Lo: 0x0640, Hi: 0x0640, Stride: 1}, // the stroke that stretches an Arabic word
	{Lo: 0x064b, Hi: 0x0652, Stride: 1}, // Arabic vowel marks
}}

// spellings has the Latin letters that Unicode does not split into a plain letter and an accent.
var spellings = byLetter(map[string]string{
	"ae": "æ", "oe": "œ", "ss": "ß", "th": "þ",
	"a": "ɑᶏⱥ",
	"b": "ƀƃɓᵬᶀꞗ",
	"c": "ƈȼɕꞓꞔ",
	"d": "ðđƌȡɖɗᵭᶁᶑꟈ",
	"e": "ǝəɇɛᶒᶓⱸꬳꬴ",
	"f": "ƒᵮᶂꞙ",
	"g": "ǥɠɡɣᶃꞡꬶ",
	"h": "ħɦⱨꞕ",
	"i": "ɨɩᶖ",
	"j": "ȷɉɟʄʝ",
	"k": "ĸƙᶄⱪꝁꝃꝅꞣ",
	"l": "łƚȴɫɬɭᶅⱡꝉꞎꬷꬸꬹ",
	"m": "ɱᵯᶆꬺ",
	"n": "ŋƞȵɲɳᵰᶇꞑꞥꬻ",
	"o": "øɔɵᶗⱺꝋꝍꬿ",
	"p": "ƥᵱᵽᶈꝑꝓꝕ",
	"q": "ɋʠꝗꝙ",
	"r": "ɍɼɽɾᵲᵳᶉꞧꭉꭋꭌ",
	"s": "ȿʂᵴᶊꞩꟊ",
	"t": "ŧƫƭȶʈᵵⱦ",
	"u": "ʉʊᶙꞹꭎꭒ",
	"v": "ʋᶌⱱⱴꝟ",
	"w": "ⱳ",
	"x": "ᶍꭖꭗꭘꭙ",
	"y": "ƴɏỿꭚ",
	"z": "ƶȥɀʐʑʒᵶᶎⱬ",
})

func byLetter(lettersOf map[string]string) map[rune]string {
	spellingOf := map[rune]string{}
	for spelling, letters := range lettersOf {
		for _, letter := range letters {
			spellingOf[letter] = spelling
		}
	}
	return spellingOf
}
