package bridge

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// StrictConfig returns the schema of C. The host refuses a config that fails it.
//
// A field is required unless its json tag has omitempty. The jsonschema tag
// describes it, and these tags constrain it:
//
//	enum:"a,b"  pattern:"^x+$"  default:"20"
//	min:"1" max:"9"   a number's range, or the length of a string or list
//
// The host's settings page shows each key's name in words, and its description. Two more tags are for that page:
//
//	label:"API key"   in place of the name
//	secret:"true"     hides the value
func StrictConfig[C any]() *jsonschema.Schema {
	return schemaOf(reflect.TypeFor[C]())
}

// DescribedConfig describes the keys of C and rejects nothing, for a plugin
// that would rather stay inactive than stop the gateway from starting.
func DescribedConfig[C any]() *jsonschema.Schema {
	described := describe(StrictConfig[C]())
	described.Type = "object"
	return described
}

// describe keeps only the descriptions of a schema.
func describe(strict *jsonschema.Schema) *jsonschema.Schema {
	loose := &jsonschema.Schema{
		Title:         strict.Title,
		Description:   strict.Description,
		WriteOnly:     strict.WriteOnly,
		PropertyOrder: strict.PropertyOrder,
	}
	if each := strict.Items; each != nil {
		loose.Items = describe(each)
	}
	if each := strict.AdditionalProperties; each != nil && each.Properties != nil {
		loose.AdditionalProperties = describe(each)
	}
	if strict.Default != nil {
		// The host writes a schema's defaults into the config; these only inform.
		loose.Description += fmt.Sprintf(" Default: `%s`.", strict.Default)
	}
	for name, property := range strict.Properties {
		if loose.Properties == nil {
			loose.Properties = map[string]*jsonschema.Schema{}
		}
		loose.Properties[name] = describe(property)
	}
	return loose
}

// DecodeConfig checks the plugin's config against [StrictConfig] and fills in its defaults.
func DecodeConfig[C any](setup *Setup) (config C, err error) {
	resolved, err := StrictConfig[C]().Resolve(nil)
	if err != nil {
		return config, fmt.Errorf("resolve the schema of the plugin's config: %w", err)
	}
	config, err = validated[C](resolved, setup.Config)
	if err != nil {
		return config, fmt.Errorf("bad plugin config: %w", err)
	}
	return config, nil
}

// validated checks an object against a schema, and decodes it with its defaults filled in.
func validated[T any](schema *jsonschema.Resolved, raw json.RawMessage) (value T, err error) {
	object, err := decode[map[string]any](raw)
	if err != nil {
		return value, err
	}
	if object == nil {
		object = map[string]any{}
	}
	if err := schema.Validate(object); err != nil {
		return value, err
	}
	applyDefaults(schema.Schema(), object)
	filled, err := json.Marshal(object)
	if err != nil {
		return value, err
	}
	return decode[T](filled)
}

// applyDefaults differs from the library's in leaving an absent block absent,
// since the presence of a block is what turns a service on. It also drops keys
// that were not validated, which encoding/json would match in any letter case.
func applyDefaults(schema *jsonschema.Schema, object map[string]any) {
	for name := range object {
		if schema.Properties[name] == nil {
			delete(object, name)
		}
	}
	for name, property := range schema.Properties {
		value, present := object[name]
		if !present && property.Default != nil {
			object[name] = property.Default
		}
		if block, ok := value.(map[string]any); ok && property.Properties != nil {
			applyDefaults(property, block)
		}
	}
}

// schemaOf panics on a type or tag that has no schema: that is a mistake in a
// declaration, and the first test that builds the plugin finds it.
func schemaOf(t reflect.Type) *jsonschema.Schema {
	schema := must(jsonschema.ForType(t, nil))
	refine(schema, t)
	return schema
}

// refine adds what the library leaves out to the schema of a type, and to the schemas within it.
func refine(schema *jsonschema.Schema, t reflect.Type) {
	if len(schema.Types) == 2 { // A pointer or slice may be left out, but not null.
		schema.Type = schema.Types[1]
		schema.Types = nil
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch {
	case schema.Items != nil:
		refine(schema.Items, t.Elem())
	case t.Kind() == reflect.Map:
		refine(schema.AdditionalProperties, t.Elem())
	case t.Kind() == reflect.Struct && schema.Type == "object":
		if schema.Properties == nil { // Some model providers refuse an object without.
			schema.Properties = map[string]*jsonschema.Schema{}
		}
		for name, field := range jsonFields(t) {
			refine(schema.Properties[name], field.Type)
			constrain(schema.Properties[name], field.Tag)
		}
	}
}

// constrain applies the tags that [StrictConfig] describes.
func constrain(schema *jsonschema.Schema, tag reflect.StructTag) {
	schema.Title = tag.Get("label")
	schema.WriteOnly = tag.Get("secret") == "true"
	schema.Pattern = tag.Get("pattern")
	if values, ok := tag.Lookup("enum"); ok {
		for value := range strings.SplitSeq(values, ",") {
			schema.Enum = append(schema.Enum, value)
		}
	}
	if value, ok := tag.Lookup("default"); ok {
		if schema.Type == "string" {
			value = strconv.Quote(value)
		}
		schema.Default = json.RawMessage(value)
	}
	if text, ok := tag.Lookup("min"); ok {
		setMinimum(schema, text)
	}
	if text, ok := tag.Lookup("max"); ok {
		setMaximum(schema, text)
	}
}

func setMinimum(schema *jsonschema.Schema, text string) {
	switch schema.Type {
	case "string":
		schema.MinLength = new(must(strconv.Atoi(text)))
	case "array":
		schema.MinItems = new(must(strconv.Atoi(text)))
	default:
		schema.Minimum = new(must(strconv.ParseFloat(text, 64)))
	}
}

func setMaximum(schema *jsonschema.Schema, text string) {
	switch schema.Type {
	case "string":
		schema.MaxLength = new(must(strconv.Atoi(text)))
	case "array":
		schema.MaxItems = new(must(strconv.Atoi(text)))
	default:
		schema.Maximum = new(must(strconv.ParseFloat(text, 64)))
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
