package cli

import (
	"fmt"
	"io"
	"log/slog"
	"strings"
	"text/tabwriter"

	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

// warnings returns a logger that writes to standard error, with no times.
func warnings(console *bridge.Console) *slog.Logger {
	return slog.New(slog.NewTextHandler(console.Err, &slog.HandlerOptions{
		ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
			if a.Key == slog.TimeKey {
				return slog.Attr{}
			}
			return a
		},
	}))
}

type output struct {
	JSON bool `help:"Print JSON."`
}

// print prints value if JSON was asked for, and otherwise the text for a person.
func (o output) print(w io.Writer, value any, forPerson string) error {
	printed := forPerson
	if o.JSON {
		printed = string(text.JSON(value, "  ")) + "\n"
	}
	_, err := io.WriteString(w, printed)
	return err
}

// table prints rows in columns, or else the words for having none.
func table(w io.Writer, none string, header []string, rows [][]string) error {
	if len(rows) == 0 {
		_, err := fmt.Fprintln(w, none)
		return err
	}
	columns := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range append([][]string{header}, rows...) {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = text.Line(cell, 200)
		}
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	return columns.Flush()
}

// warn prints a warning, unless it is empty.
func warn(console *bridge.Console, warning string) {
	if warning != "" {
		fmt.Fprintln(console.Err, warning)
	}
}
