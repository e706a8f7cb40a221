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

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// Spec is a plan as it is asked for: the parameters of fleetmind_plan_create, and the content of a plan's file.
// Its tags are the tool's schema. Their names are what users' files hold.
type Spec struct {
	Project string     `json:"project,omitempty" jsonschema:"The project that the plan belongs to. Needed unless planId is given."`
	Title   string     `json:"title,omitempty" jsonschema:"A short title for the whole plan."`
	Request string     `json:"request,omitempty" jsonschema:"What the person asked for, in their own words."`
	Tasks   []TaskSpec `json:"tasks" jsonschema:"Up to 100 tasks, in any order."`
	MaxCost float64    `json:"maxCost,omitempty" min:"0.01" jsonschema:"A budget in dollars for the whole of a new plan, no higher than the project's."`
	PlanID  string     `json:"planId,omitempty" jsonschema:"Adds the tasks to this plan, which must still be open, and makes no new one."`
}

// CheckLength refuses a plan with no task, or with too many.
func (s *Spec) CheckLength() error {
	if len(s.Tasks) == 0 {
		return task.Refuse(task.BadInput, "tasks is empty; a plan needs at least one")
	} else if len(s.Tasks) > MaxTasks {
		return task.Refuse(
			task.TooLarge,
			"the plan has %d tasks, and the limit is %d; make several plans",
			len(s.Tasks),
			MaxTasks,
		)
	}
	return nil
}

// TaskSpec is one task of a Spec.
type TaskSpec struct {
	Key     string `json:"key,omitempty" jsonschema:"A name for this task within its plan, for others to give in after."`
	Project string `json:"project,omitempty" jsonschema:"Its project, if that is not the plan's."`
	Work
}

// Work is what is said of a task, whether it is asked for alone or in a plan.
type Work struct {
	Worker           string   `json:"worker,omitempty" min:"1" jsonschema:"The id of the worker to delegate to. Without it, the least busy one."`
	DefinitionOfDone string   `json:"definitionOfDone" min:"1" jsonschema:"How anyone can tell that the work is finished."`
	Title            string   `json:"title,omitempty" jsonschema:"A short title. In a repository it becomes the commit's subject."`
	Description      string   `json:"description,omitempty" jsonschema:"All that the worker needs to know. It cannot see this conversation."`
	Lifecycle        string   `json:"lifecycle,omitempty" enum:"requires-human-signoff,shipped-is-done" jsonschema:"Whether shipped work needs sign-off before it is merged. Leave it out, unless the person has asked for one."`
	Tracker          string   `json:"tracker,omitempty" jsonschema:"A link to the issue tracker."`
	After            []string `json:"after,omitempty" jsonschema:"The ids or keys of up to 50 tasks that must finish first. This one then starts from their work."`
	Paths            []string `json:"paths,omitempty" jsonschema:"Globs of the only files that the task may change, in a project with a repository."`
	NeedsTest        bool     `json:"needsTest,omitempty" jsonschema:"Set it for any change of behaviour. The work then goes back until a test fails without it."`
	MaxTokens        int64    `json:"maxTokens,omitempty" min:"1" jsonschema:"A budget of tokens, no higher than the project's."`
	MaxCost          float64  `json:"maxCost,omitempty" min:"0.01" jsonschema:"The same in dollars."`
	Model            string   `json:"model,omitempty" jsonschema:"The provider/model for its worker, if your instructions list any."`
}

// Draft returns the task's draft. d says who asks for it, and from where.
func (s TaskSpec) Draft(d task.Draft) task.Draft {
	d.Key, d.Project, d.Worker, d.DefinitionOfDone = s.Key, s.Project, s.Worker, s.DefinitionOfDone
	d.Title, d.Description, d.Lifecycle, d.Tracker = s.Title, s.Description, task.Lifecycle(s.Lifecycle), s.Tracker
	d.After, d.Paths, d.MaxTokens, d.MaxCost, d.Model = s.After, s.Paths, s.MaxTokens, s.MaxCost, s.Model
	d.NeedsTest = s.NeedsTest
	return d
}

// maxFile holds the largest plan, with room for escapes and indentation.
const maxFile = 16 << 20

// ReadSpec reads a plan's file, as UTF-8. Where the tool would ignore a field, it refuses, since no model reads a note here.
func ReadSpec(file io.Reader) (s Spec, err error) {
	text, err := io.ReadAll(io.LimitReader(file, maxFile+1))
	switch {
	case err != nil:
		return s, err
	case len(text) > maxFile:
		return s, errors.New("it is over 16 MiB; shorten the descriptions, or link to the rest")
	case !utf8.Valid(text):
		return s, errors.New("it is not UTF-8 text; save it as UTF-8")
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&s); err != nil {
		return Spec{}, explainJSON(err, text)
	}
	if len(bytes.TrimSpace(text[decoder.InputOffset():])) > 0 {
		return Spec{}, fmt.Errorf(
			"there is more after the plan, which ends on line %d; a file holds one plan",
			lineAt(text, decoder.InputOffset()),
		)
	}
	return s, nil
}

func explainJSON(err error, words []byte) error {
	const example = `a plan is one JSON object, such as {"project": "calc", "tasks": [{"definitionOfDone": "It adds."}]}`
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: %w; %s", lineAt(words, syntax.Offset), err, example)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		wanted := map[reflect.Kind]string{
			reflect.String:  "text in quotes",
			reflect.Slice:   "a list",
			reflect.Int64:   "a whole number",
			reflect.Float64: "a number",
			reflect.Bool:    "true or false",
			reflect.Struct:  "an object",
		}
		return fmt.Errorf(
			"line %d: %s has a JSON %s, where it needs %s",
			lineAt(
				words,
				wrong.Offset,
			),
			strings.Replace(wrong.Field, "Work.", "", 1),
			wrong.Value,
			wanted[wrong.Type.Kind()],
		)
	}
	if field, unknown := strings.CutPrefix(err.Error(), "json: unknown field "); unknown {
		return fmt.Errorf(
			"unknown field %s; a plan has %s, and each task has %s",
			text.Line(field, 100),
			fieldNames[Spec](),
			fieldNames[TaskSpec](),
		)
	}
	return errors.New("it is empty, cut short or of another shape; " + example)
}

func lineAt(text []byte, offset int64) int {
	return 1 + bytes.Count(text[:max(offset-1, 0)], []byte("\n"))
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
