package plan

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/clawcrew/clawcrew/core/text"
)

// maxFile holds the largest plan, with room for escapes and indentation.
const maxFile = 16 << 20

// ReadSpec reads a plan's file, as UTF-8. It refuses an unknown field. The tool only notes one in
// its reply, but no model reads a note here.
func ReadSpec(file io.Reader) (Spec, error) {
	content, err := io.ReadAll(io.LimitReader(file, maxFile+1))
	switch {
	case err != nil:
		return Spec{}, err
	case len(content) > maxFile:
		return Spec{}, errors.New("it is over 16 MiB; shorten the descriptions, or link to the rest")
	case !utf8.Valid(content):
		return Spec{}, errors.New("it is not UTF-8 text; save it as UTF-8")
	}
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.DisallowUnknownFields()
	var s Spec
	if err := decoder.Decode(&s); err != nil {
		return Spec{}, explainJSON(err, content)
	}
	end := decoder.InputOffset()
	if len(bytes.TrimSpace(content[end:])) > 0 {
		const format = "there is more after the plan, which ends on line %d; a file holds one plan"
		return Spec{}, fmt.Errorf(format, lineAt(content, end))
	}
	if key := text.FindRepeatedKey(content, true); key != nil {
		const format = "line %d: %q is given twice in one object, and one of its values would be lost; give it once"
		return Spec{}, fmt.Errorf(format, lineAt(content, int64(key.Offset)), key.Name)
	}
	return s, nil
}

// kindNames words the kinds of value that a Spec has.
var kindNames = map[reflect.Kind]string{
	reflect.String:  "text in quotes",
	reflect.Slice:   "a list",
	reflect.Int64:   "a whole number",
	reflect.Float64: "a number",
	reflect.Bool:    "true or false",
	reflect.Struct:  "an object",
}

// explainJSON rewords a decoder's error for the person who wrote the file.
func explainJSON(err error, content []byte) error {
	const example = `a plan is one JSON object, such as {"project": "calc", "tasks": [{"definitionOfDone": "It adds."}]}`
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: %w; %s", lineAt(content, syntax.Offset), err, example)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		line := lineAt(content, wrong.Offset)
		field := strings.Replace(wrong.Field, "Work.", "", 1) // The file does not show that embedded struct.
		wanted := kindNames[wrong.Type.Kind()]
		return fmt.Errorf("line %d: %s has a JSON %s, where it needs %s", line, field, wrong.Value, wanted)
	}
	// encoding/json has no type for this error. Only the wording of the refusal depends on the match.
	if field, unknown := strings.CutPrefix(err.Error(), "json: unknown field "); unknown {
		const format = "unknown field %s; a plan has %s, and each task has %s"
		return fmt.Errorf(format, text.Line(field, 100), fieldNames[Spec](), fieldNames[TaskSpec]())
	}
	return errors.New("it is empty, cut short or of another shape; " + example)
}

func lineAt(content []byte, offset int64) int {
	return 1 + bytes.Count(content[:max(offset-1, 0)], []byte("\n"))
}

func fieldNames[T any]() string {
	var names []string
	for _, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}
