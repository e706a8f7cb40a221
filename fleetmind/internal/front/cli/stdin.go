package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxStdin is twice the ledger's limit for a text, since its line ends may still be CRLF.
const maxStdin = 2 * (64 << 10)

// asUTF8 decodes input that starts with a byte order mark, as PowerShell writes it. Other input passes unchanged.
func asUTF8(in io.Reader) io.Reader {
	return transform.NewReader(in, unicode.BOMOverride(transform.Nop))
}

// readDash puts standard input in place of the one text that is given as "-".
func readDash(in io.Reader, texts ...*string) error {
	dashes := slices.DeleteFunc(texts, func(text *string) bool { return text == nil || *text != "-" })
	if len(dashes) == 0 {
		return nil
	}
	if len(dashes) > 1 {
		return errors.New("only one text can be read from standard input")
	}
	content, err := io.ReadAll(io.LimitReader(asUTF8(in), maxStdin+1))
	if err != nil {
		return fmt.Errorf("read standard input: %w", err)
	}
	if len(content) > maxStdin {
		return errors.New("too large: standard input is over the limit of 64 KiB for a text; " +
			"shorten it, or link to the rest")
	}
	*dashes[0] = strings.TrimRight(strings.ReplaceAll(string(content), "\r\n", "\n"), "\n")
	return nil
}
