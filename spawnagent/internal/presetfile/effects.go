package presetfile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/clawcrew/clawcrew/core/preset"
)

// This file has the words that the table of keys is written in.

func nothing(*reader, *yaml.Node, *yaml.Node) {}

func notCarried(r *reader, key, _ *yaml.Node) {
	r.warn(key, "%q is not carried over, and has no effect here", key.Value)
}

func readOnly(r *reader, _, _ *yaml.Node) { r.readOnly = true }

func confine(r *reader, key, _ *yaml.Node) { r.Confined, r.confinedAt = true, key }

func notOffered(r *reader, key, value *yaml.Node) {
	r.markNotOffered(
		r.offset+key.Line,
		fmt.Sprintf("the file says %s: %s, so it is not offered and cannot be spawned", key.Value, value.Value),
	)
}

func withhold(tool string) keyReader {
	return func(r *reader, key, _ *yaml.Node) { r.deny([]entry{{tool, key}}, preset.Unclear) }
}

// refuse takes a message with a place for the key.
func refuse(message string) keyReader {
	return func(r *reader, key, _ *yaml.Node) { r.fail(key, message, key.Value) }
}

// stricter says that an effect takes more away than the key does in its own program.
func stricter(effect keyReader, outcome string) keyReader {
	return all(effect, func(r *reader, key, value *yaml.Node) {
		r.warn(
			key,
			"%q cannot be enforced as it is written, so %s",
			strings.TrimSuffix(key.Value+": "+value.Value, ": "),
			outcome,
		)
	})
}

func all(effects ...keyReader) keyReader {
	return func(r *reader, key, value *yaml.Node) {
		for _, effect := range effects {
			effect(r, key, value)
		}
	}
}

// when has an effect for one value of a switch.
func when(wanted bool, effect keyReader) keyReader {
	return func(r *reader, key, value *yaml.Node) {
		switch on, isBool := boolean(value); {
		case !isBool:
			r.fail(key, "%s must be true or false, not %.40q", key.Value, value.Value)
		case on == wanted:
			effect(r, key, value)
		}
	}
}

// oneOf has an effect for each list of values. Any other value may be a limit, and is an error.
func oneOf(effects map[string]keyReader) keyReader {
	return func(r *reader, key, value *yaml.Node) {
		var known []string
		for _, values := range slices.Sorted(maps.Keys(effects)) {
			for name := range strings.FieldsSeq(values) {
				if known = append(known, name); fold(name) == fold(strings.TrimSpace(value.Value)) {
					effects[values](r, key, value)
					return
				}
			}
		}
		r.fail(key, "%s must be one of %s, not %.40q", key.Value, strings.Join(known, ", "), value.Value)
	}
}
