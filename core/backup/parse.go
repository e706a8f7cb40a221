package backup

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// maxLevels is how many lists and maps a foreign attribute may have inside each other. It is DynamoDB's own limit.
const maxLevels = 32

// maxDepth is the same in JSON. An attribute lies three deep in its line, and each level takes two more, as does a set
// in the innermost.
const maxDepth = 3 + 2*maxLevels + 2

// Parse reads and checks one line. It also returns what is odd about the record, and was kept.
func Parse(data []byte) (Line, []string, error) {
	line, err := decode(data)
	if err != nil {
		return Line{}, nil, err
	}
	if line.End != nil {
		return line, nil, nil
	}
	oddities := line.normalize()
	if err := line.load(); err != nil {
		return Line{}, nil, err
	}
	return line, oddities, nil
}

// decode reads a line that has one record, in a version that this release knows. It refuses an unknown field, which
// an import would lose.
func decode(data []byte) (Line, error) {
	if !utf8.Valid(data) {
		return Line{}, errors.New("not UTF-8 text; save the file as UTF-8")
	}
	if text.JSONDepth(data) > maxDepth {
		return Line{}, fmt.Errorf("an attribute is nested too deeply; the limit is %d levels", maxLevels)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	var line Line
	if err := decoder.Decode(&line); err != nil {
		return Line{}, explain(err)
	}
	rest := bytes.TrimSpace(data[decoder.InputOffset():])
	switch {
	case len(rest) > 0:
		return Line{}, errors.New("there is more after the record; each needs a line of its own")
	case line.Version == 0:
		return Line{}, errors.New(`"v", the version of the format, is missing`)
	case line.Version < 1 || line.Version > Version:
		return Line{}, fmt.Errorf("format version %d, where this release reads versions 1 to %d", line.Version, Version)
	case line.records() != 1:
		return Line{}, errors.New(`expected one of "task", "plan" and "receipt"`)
	}
	if key := text.FindRepeatedKey(data, false); key != nil {
		return Line{}, fmt.Errorf("%q is given twice in one object; give it once", text.Head(key.Name, 40))
	}
	return line, nil
}

// explain words an error of the JSON decoder for whoever has edited the file.
func explain(err error) error {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		const format = "%s has the wrong type: it is a JSON %s, where `task export` writes a value of type %s"
		return fmt.Errorf(format, wrong.Field, wrong.Value, wrong.Type.Kind())
	}
	return fmt.Errorf("not a line of `task export`, which writes one JSON object to a line: %w", err)
}

// load readies the record as a store would, and refuses one that a store could not hold or find.
func (r Line) load() error {
	switch {
	case r.Task != nil:
		return loadTask(r.Task)
	case r.Plan != nil:
		if err := r.Plan.Load(); err != nil {
			return err
		}
		return r.Plan.CheckSize()
	}
	return r.Receipt.Load()
}

func loadTask(t *task.Task) error {
	if err := t.Load(); err != nil {
		return err
	}
	if t.StatusKey != task.StatusKey(t.Status) || t.ProjectKey != task.ProjectKey(t.Project, t.Status) {
		return errors.New("GSI1PK and GSI2PK do not match the task's project and status")
	}
	return t.CheckSize()
}
