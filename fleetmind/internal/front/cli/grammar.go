package cli

import (
	"fmt"
	"reflect"

	"github.com/alecthomas/kong"

	"github.com/clawcrew/clawcrew/core/task"
)

// addField adds a flag or a command to a grammar, and returns its value.
// kong reads only struct tags, so this makes a struct with one field.
func addField[T any](to *kong.Plugins, tag string) *T {
	field := reflect.StructField{Name: "Field", Type: reflect.TypeFor[T](), Tag: reflect.StructTag(tag)}
	holder := reflect.New(reflect.StructOf([]reflect.StructField{field}))
	*to = append(*to, holder.Interface())
	return holder.Elem().Field(0).Addr().Interface().(*T)
}

func addCommand[T any](to *kong.Plugins, name, help string) *T {
	return addField[T](to, fmt.Sprintf(`cmd:"" name:%q help:%q`, name, help))
}

func addNoteFlag(to *kong.Plugins, note task.Note) *string {
	tag := fmt.Sprintf(`name:%q placeholder:"TEXT" help:%q`, note.Name, note.Help)
	if note.Required {
		tag += ` required:""`
	}
	return addField[string](to, tag)
}
