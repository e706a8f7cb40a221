package setup

import (
	"encoding/json"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/text"
)

// The host's config is a tree of JSON values. A setting in it is named by a list of keys, or by a path
// in the host's notation.

var pathKey = regexp.MustCompile(`\["(?:[^"\\]|\\.)*"\]|[^.\[\]]+`)

// keysOf returns the keys of a path that the function at has made.
func keysOf(path string) []string {
	keys := pathKey.FindAllString(path, -1)
	for i, key := range keys {
		if strings.HasPrefix(key, "[") {
			_ = json.Unmarshal([]byte(key[1:len(key)-1]), &keys[i]) // The pattern lets only a JSON string through.
		}
	}
	return keys
}

// plain returns a copy of a value as it reads from JSON, or the zero T if it does not read as a T.
func plain[T any](value any) (read T) {
	_ = json.Unmarshal(text.JSON(value, ""), &read)
	return read
}

// lookUp returns the value at some keys, and how many of the keys are there.
func lookUp(tree any, keys []string) (value any, found int) {
	for _, key := range keys {
		block, _ := tree.(object)
		inner, there := block[key]
		if !there {
			return nil, found
		}
		tree = inner
		found++
	}
	return tree, found
}

// blockAt returns the object at some keys, or nil.
func blockAt(tree object, keys []string) object {
	value, _ := lookUp(tree, keys)
	block, _ := value.(object)
	return block
}

func containsValue(list []any, item any) bool {
	return slices.ContainsFunc(list, func(other any) bool { return reflect.DeepEqual(other, item) })
}

// difference returns the patch that makes one config of another, in the host's form, where null deletes.
// It calls see for each change.
func difference(from, to object, path string, see func(path string, value any)) object {
	patch := object{}
	for _, key := range slices.Sorted(maps.Keys(from)) {
		if reflect.DeepEqual(from[key], to[key]) {
			continue
		}
		before, wasBlock := from[key].(object)
		after, isBlock := to[key].(object)
		if !wasBlock || !isBlock {
			patch[key] = to[key]
			see(strings.TrimPrefix(at(path, key), "."), to[key])
			continue
		}
		if inner := difference(before, after, at(path, key), see); len(inner) > 0 {
			patch[key] = inner
		}
	}
	return patch
}
