// Package presetfile reads one agent file: a YAML header over a Markdown prompt, in
// this plugin's format or another program's, or a Codex agent in TOML.
package presetfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/adrg/frontmatter"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/clawcrew/clawcrew/core/preset"
)

// maxValues bounds a header once its aliases are expanded.
const maxValues = 20_000

var (
	// strayHeader is a header with a damaged or missing opening line, or one
	// under a title or a comment. Taking it for prose would drop its limits.
	strayHeader = regexp.MustCompile(
		`\A\s*(?:(?:(?:#.*|<!--.*-->|\x60{3,}chat\w+)\s+){0,5}[-+—–\x{feff}]+[ \t]*.*\n\s*)?(?:name|description|tools)[ \t]*[:=]`,
	)
	nameLine = regexp.MustCompile(
		`(?mi)^[ \t]*["']?name["']?[ \t]*[:=][ \t]*["']?([^"'\n]*?)["']?[ \t]*(?:[ \t]#.*)?$`,
	)
	// oneLineDescription is a description that no indented line continues.
	oneLineDescription = regexp.MustCompile(`(?m)^description:[ \t]+([^\s|>].*)\n(?:[ \t]*\n)*(?:\S|\z)`)
	yamlError          = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)
)

// Parse reads a file's bytes. The file is nil if it is no agent, as a README or
// a slash command is not. Whatever is wrong with it is among its problems.
func Parse(path string, data []byte) (file *preset.File, prompt string) {
	r := &reader{File: Blank(path)}
	text, ok := r.decode(data)
	switch format := FormatOf(path); {
	case format == Unsupported && looksLikeAgent(path, text):
		r.Problems = nil
		r.markNotOffered(
			1,
			"this looks like an agent, in a format that is not read; write it as a .md file with a YAML header",
		)
		return r.File, ""
	case format != Unsupported && len(bytes.TrimSpace(text)) == 0:
		r.note(1, preset.Error, "the file is empty")
	case format == Unsupported, format == TOML && ok && !isCodexAgent(r.Stem, plainSpaces(text)):
		return nil, ""
	case !ok:
		r.keepName(text)
	case format == TOML:
		r.readTOML(text)
		r.keepName(text)
	case !r.readMarkdown(text):
		return nil, ""
	}
	slices.SortStableFunc(r.Problems, func(a, b preset.Problem) int { return a.Line - b.Line })
	return r.File, strings.TrimSpace(r.prompt)
}

// readMarkdown tells whether the text is an agent's.
func (r *reader) readMarkdown(text []byte) bool {
	var header []byte
	keep := func(found []byte, _ any) error {
		header = plainSpaces(found)
		return nil
	}
	body, err := frontmatter.MustParse(bytes.NewReader(text), nil, frontmatter.NewFormat("---", "---", keep))
	first := len(text) - len(bytes.TrimLeft(text, " \t\n"))
	r.offset = lineAt(text, first)
	switch {
	case err != nil && bytes.HasPrefix(text[first:], []byte("---\n")):
		r.note(r.offset, preset.Error, "the header is never closed; end it with a line that holds only ---")
	case err != nil && strayHeader.Match(text):
		r.note(1, preset.Error, "the header must be the first thing in the file, between two lines that hold only ---")
	case err != nil:
		return false
	default:
		r.readHeader(header, text[:len(text)-len(body)])
		r.prompt += strings.TrimSpace(string(body))
		r.keepName(header)
		return r.Name != "" || !commandMark.Match(text)
	}
	r.keepName(text)
	return true
}

// Blank is a file of which only the path is known.
func Blank(path string) *preset.File {
	stem, _ := stemOf(path)
	return &preset.File{
		Path:   path,
		Stem:   stem,
		Preset: preset.Preset{Mode: "run", Cleanup: "delete", Sandbox: "inherit"},
	}
}

// reader gathers what one file says.
type reader struct {
	*preset.File
	// offset is the line of the opening ---, from which YAML counts.
	offset  int
	dialect preset.Dialect
	// toolsLine is where the first limit on tools stands.
	toolsLine int
	// confinedAt is the key that holds the child to its folder.
	confinedAt            *yaml.Node
	namedByFile, readOnly bool
	prompt                string
}

// markNotOffered gives the reason why the file is not offered.
func (r *reader) markNotOffered(line int, reason string) {
	r.note(line, preset.Warning, reason)
	r.NotOffered = new(r.Problems[len(r.Problems)-1])
}

func (r *reader) note(line int, severity preset.Severity, message string) {
	r.Problems = append(r.Problems, preset.Problem{File: r.Path, Line: line, Severity: severity, Message: message})
}

func (r *reader) fail(at *yaml.Node, format string, args ...any) {
	r.note(r.offset+at.Line, preset.Error, fmt.Sprintf(format, args...))
}

func (r *reader) warn(at *yaml.Node, format string, args ...any) {
	r.note(r.offset+at.Line, preset.Warning, fmt.Sprintf(format, args...))
}

// plainSpaces mends text that was copied from a web page. YAML and TOML take a non-breaking space for a letter.
func plainSpaces(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\u00a0"), []byte(" ")) }

func lineAt(text []byte, index int) int { return 1 + bytes.Count(text[:index], []byte("\n")) }

// decode gives UTF-8 with no byte-order mark, and with one kind of line end.
func (r *reader) decode(data []byte) (text []byte, ok bool) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if bytes.IndexByte(text, '\r') >= 0 {
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	switch {
	case err != nil || bytes.IndexByte(text, 0) >= 0:
		r.note(1, preset.Error, "this is a binary file, not text; save it as UTF-8")
	case !utf8.Valid(text):
		r.note(
			lineAt(text, bytes.IndexRune(text, utf8.RuneError)),
			preset.Error,
			"this line is not UTF-8; save the file as UTF-8",
		)
	default:
		return text, true
	}
	return text, false
}

// keepName finds the name of a broken file, which still holds it against the lower tiers.
func (r *reader) keepName(text []byte) {
	if r.Name != "" {
		return
	}
	if found := nameLine.FindSubmatch(text); found != nil && utf8.Valid(found[1]) {
		r.Name = string(found[1])
	}
}

// readHeader takes the header's text, and the file up to the end of its closing line.
func (r *reader) readHeader(header, framed []byte) {
	framed = bytes.TrimRight(framed, " \t\n")
	if closing := bytes.LastIndexByte(framed, '\n') + 1; framed[closing] != '-' {
		// The library ends the header here, even inside a block of text.
		r.note(
			lineAt(framed, closing),
			preset.Error,
			"an indented --- may or may not end the header; remove it, or its indentation",
		)
		return
	}
	root, err := parseYAML(quoteDescription(header, plainWithColon))
	if err != nil {
		if lenient, again := parseYAML(quoteDescription(header, func([]byte) bool { return true })); again == nil {
			root, err = lenient, nil
		}
	}
	if err != nil {
		line := 1
		if found := yamlError.FindStringSubmatch(err.Error()); found != nil && found[1] != "" {
			line, _ = strconv.Atoi(found[1])
		}
		r.note(
			r.offset+line,
			preset.Error,
			"the header is not valid YAML: "+yamlError.ReplaceAllString(err.Error(), ""),
		)
		return
	}
	budget := maxValues
	switch {
	case !r.check(root, &budget):
	case root.Kind != yaml.MappingNode:
		r.fail(root, "the header must be a map of keys, such as name: and description:")
	default:
		r.readFields(root)
	}
}

// quoteDescription makes a one-line description plain text, whatever YAML would make of it.
func quoteDescription(header []byte, needed func(value []byte) bool) []byte {
	at := oneLineDescription.FindSubmatchIndex(header)
	if at == nil || !needed(header[at[2]:at[3]]) {
		return header
	}
	quoted := "'" + strings.ReplaceAll(string(header[at[2]:at[3]]), "'", "''") + "'"
	return slices.Concat(header[:at[2]], []byte(quoted), header[at[3]:])
}

func plainWithColon(value []byte) bool {
	return !bytes.ContainsAny(value[:1], `"'[{&*#`) &&
		(bytes.Contains(value, []byte(": ")) || value[len(value)-1] == ':')
}

func parseYAML(header []byte) (*yaml.Node, error) {
	var document, second yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(header))
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return &yaml.Node{Kind: yaml.MappingNode}, nil
	} else if err != nil {
		return nil, err
	}
	if err := decoder.Decode(&second); err == nil {
		return nil, fmt.Errorf("yaml: line %d: a second document starts here", second.Line)
	} else if !errors.Is(err, io.EOF) {
		return nil, err
	}
	return document.Content[0], nil
}

// check refuses repeated keys and alias bombs, and puts each alias's value in its place.
func (r *reader) check(node *yaml.Node, budget *int) bool {
	if *budget--; *budget < 0 {
		r.note(
			r.offset,
			preset.Error,
			fmt.Sprintf("the header holds more than %d values once its YAML aliases are expanded", maxValues),
		)
		return false
	}
	var seen map[string]int
	for i, child := range node.Content {
		if child.Kind == yaml.AliasNode {
			child = child.Alias
			node.Content[i] = child
		}
		if !r.check(child, budget) {
			return false
		}
		if node.Kind != yaml.MappingNode || i%2 == 1 {
			continue
		}
		if child.Tag == "!!merge" {
			r.fail(child, "a YAML merge key (<<) can hide a limit; write the keys out")
			return false
		}
		if line, repeated := seen[child.Value]; repeated {
			r.fail(child, "the key %q is repeated; it is also on line %d", child.Value, r.offset+line)
			return false
		}
		if seen == nil {
			seen = map[string]int{}
		}
		seen[child.Value] = child.Line
	}
	return true
}
