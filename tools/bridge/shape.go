package bridge

import (
	"encoding/json"
	"iter"
	"reflect"
	"strings"
)

// shape tells the loader which parts of a host value to send: true for all of
// it, or the shape of each wanted key. "*" stands for every key of a map, and a
// list has the shape of its items.
type shape any

func shapeOf(t reflect.Type) shape {
	kind := t.Kind()
	switch {
	case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()):
		return true
	case kind == reflect.Pointer, kind == reflect.Slice:
		return shapeOf(t.Elem())
	case kind == reflect.Map:
		return map[string]shape{"*": shapeOf(t.Elem())}
	case kind == reflect.Struct:
		keys := map[string]shape{}
		for name, field := range jsonFields(t) {
			keys[name] = shapeOf(field.Type)
		}
		return keys
	}
	return true
}

// jsonFields yields the fields of a struct that have a name in their json tag.
func jsonFields(t reflect.Type) iter.Seq2[string, reflect.StructField] {
	return func(yield func(string, reflect.StructField) bool) {
		for _, field := range reflect.VisibleFields(t) {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if name == "" || name == "-" {
				continue
			}
			if !yield(name, field) {
				return
			}
		}
	}
}
