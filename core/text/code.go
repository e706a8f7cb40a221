package text

import "strings"

// Code returns one line of code as a Markdown span, in which a chat reads no star or underscore as emphasis.
// A backtick would end the span, and chats differ in how one is escaped, so it gives way to a look-alike.
func Code(line string) string { return "`" + strings.ReplaceAll(line, "`", "ˋ") + "`" }
