package patch

import (
	"slices"
	"strings"
	"unicode"
)

// VisibleProse is [Visible] for sentences. It leaves an unseen character where a script or an emoji is written with
// it, and takes CRLF for an ordinary end of a line.
func VisibleProse(s string) string {
	s = strings.ReplaceAll(s, "\r\n", "\n")
	if !strings.ContainsFunc(s, misleads) {
		return s
	}
	var b strings.Builder
	runes := []rune(s)
	for i := 0; i < len(runes); i++ {
		if flag := flagAt(runes[i:]); flag != nil {
			b.WriteString(string(flag))
			i += len(flag) - 1
		} else if belongs(runes, i) {
			b.WriteRune(runes[i])
		} else {
			b.WriteString(Visible(string(runes[i])))
		}
	}
	return b.String()
}

const (
	zeroWidthSpace = '\u200b'
	nonJoiner      = '\u200c'
	joiner         = '\u200d'
	textStyle      = '\ufe0e'
	emojiStyle     = '\ufe0f'
	keycap         = '\u20e3'
)

// belongs reports whether the character at i, although it may be unseen, is part of how its neighbours are written.
func belongs(runes []rune, i int) bool {
	var before, after rune
	if i > 0 {
		before = runes[i-1]
	}
	if i+1 < len(runes) {
		after = runes[i+1]
	}
	switch runes[i] {
	case '\u00a0', '\u2009', '\u202f', '\u3000': // The spaces of French, of numbers and of East Asian text.
		return true
	case '\u200e', '\u200f', '\u061c': // These marks settle the direction of punctuation, and reverse no word.
		return !misleads(before) && nearRightToLeft(runes, i)
	case zeroWidthSpace:
		return isLetterOf(before, unspacedScripts)
	case nonJoiner:
		return isLetterOf(before, joiningScripts)
	case joiner:
		joinsEmoji := (isPictograph(before) || before == emojiStyle) && isPictograph(after)
		return joinsEmoji || isLetterOf(before, joiningScripts)
	case textStyle, emojiStyle:
		return isPictograph(before) || after == keycap
	}
	return unicode.Is(unicode.Prepended_Concatenation_Mark, runes[i]) // Such as Arabic's number sign, which shows.
}

var (
	rightToLeftScripts = []*unicode.RangeTable{
		unicode.Arabic,
		unicode.Hebrew,
		unicode.Syriac,
		unicode.Thaana,
		unicode.Nko,
	}
	unspacedScripts = []*unicode.RangeTable{unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar}
	joiningScripts  = []*unicode.RangeTable{
		unicode.Arabic, unicode.Syriac, unicode.Devanagari, unicode.Bengali, unicode.Gurmukhi, unicode.Gujarati,
		unicode.Oriya, unicode.Tamil, unicode.Telugu, unicode.Kannada, unicode.Malayalam, unicode.Sinhala,
	}
)

func isLetterOf(r rune, scripts []*unicode.RangeTable) bool {
	return unicode.In(r, unicode.Letter, unicode.Mark) && unicode.In(r, scripts...)
}

// isPictograph reports whether a character may be an emoji, or the tone of one.
func isPictograph(r rune) bool {
	const firstEmoji, lastEmoji = 0x1f000, 0x1faff // This includes those that are newer than Go's tables.
	isSymbol := r > unicode.MaxASCII && unicode.IsSymbol(r)
	return isSymbol || (firstEmoji <= r && r <= lastEmoji) || strings.ContainsRune("‼⁉ℹ〰〽", r)
}

// nearRightToLeft reports whether a letter that is written from right to left stands within a few characters of i.
func nearRightToLeft(runes []rune, i int) bool {
	const few = 8
	near := runes[max(i-few, 0):min(i+few, len(runes))]
	return slices.ContainsFunc(near, func(r rune) bool { return isLetterOf(r, rightToLeftScripts) })
}

// flags are the emoji that are spelt with tag characters. Any other run of those is a hidden text.
var flags = [][]rune{flagOf("gbeng"), flagOf("gbsct"), flagOf("gbwls")}

func flagOf(region string) []rune {
	const blackFlag, firstTag, cancelTag = 0x1f3f4, 0xe0000, 0xe007f
	flag := []rune{blackFlag}
	for _, letter := range region {
		flag = append(flag, firstTag+letter)
	}
	return append(flag, cancelTag)
}

// flagAt returns the flag that some characters start with, or nil.
func flagAt(runes []rune) []rune {
	for _, flag := range flags {
		if len(runes) >= len(flag) && slices.Equal(runes[:len(flag)], flag) {
			return flag
		}
	}
	return nil
}
