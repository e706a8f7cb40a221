package taskgit

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
)

// The most bytes that Browse reads from git, shows in one answer, and shows of one line.
const (
	maxRead  = 8 << 20
	maxShown = 40 << 10
	maxLine  = 1000
)

// Browse shows a model what a tree of the store has at a path, from a line on: a file's
// text, or the files below a folder. With a search, it shows the lines there that match.
func (r Repo) Browse(ctx context.Context, tree gitstore.Tree, name, search string, fromLine int) (string, error) {
	name = strings.Trim(path.Clean("/"+name), "/")
	var found gitstore.Excerpt
	var err error
	if search == "" {
		found, err = r.Store().Read(ctx, tree, name, maxRead)
	} else {
		found, err = r.Store().Search(ctx, tree, name, search, maxRead)
	}
	switch {
	case errors.Is(err, gitstore.ErrNoSuchPath):
		const refusal = "there is no file or folder %q; give a path from the top of the repository, " +
			"or none to list them"
		return "", task.Refuse(task.BadInput, refusal, text.Line(name, 200))
	case err != nil:
		return "", err
	case search != "" && found.Text == "":
		return "No line matches.", nil
	case strings.Contains(found.Text, "\x00"):
		return "It is a binary file.", nil
	}
	return page(found, fromLine), nil
}

// page returns as much of a text as one answer holds, from a line on, and says how to get the rest.
func page(found gitstore.Excerpt, fromLine int) string {
	var shown strings.Builder
	number := 0
	for line := range strings.Lines(strings.ToValidUTF8(found.Text, "\uFFFD")) {
		number++
		if number < fromLine {
			continue
		}
		if shown.Len() > maxShown {
			fmt.Fprintf(&shown, "There is more. To go on, set fromLine to %d.", number)
			return shown.String()
		}
		if len(line) > maxLine {
			line = strings.ToValidUTF8(line[:maxLine], "") + "…\n"
		}
		shown.WriteString(line)
	}
	if found.Cut {
		shown.WriteString("\nThe rest is left out. Search, or give a narrower path.")
	}
	if shown.Len() == 0 {
		return fmt.Sprintf("It has %s.", text.Count(number, "line"))
	}
	return shown.String()
}
