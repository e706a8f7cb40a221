package verify

import (
	"fmt"
	"io"
	"os"

	"github.com/mattn/go-isatty"

	"github.com/clawcrew/clawcrew/core/text"
)

// progress tells a person who is waiting what is being done, and to what. Several goroutines may call it.
type progress func(doing, what string)

// progressOn returns a progress that writes a line for each step if w is a terminal, and otherwise nothing.
func progressOn(w io.Writer) progress {
	file, isFile := w.(*os.File)
	if !isFile || !isatty.IsTerminal(file.Fd()) {
		return func(string, string) {}
	}
	return func(doing, what string) { fmt.Fprintf(file, "… %s: %s\n", doing, text.Line(what, 200)) }
}
