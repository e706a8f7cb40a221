package text

import (
	"bytes"
	"encoding/json"
	"iter"
	"strings"
)

// JSONDepth returns how deeply the objects and lists of some JSON are nested.
func JSONDepth(data []byte) int {
	depth, deepest := 0, 0
	for _, token := range jsonStructure(data) {
		switch token[0] {
		case '{', '[':
			depth++
			deepest = max(deepest, depth)
		case '}', ']':
			depth--
		}
	}
	return deepest
}

// RepeatedKey is a key that one object has twice. encoding/json keeps only one of its values, in silence.
type RepeatedKey struct {
	Name string
	// Offset is where it stands the second time.
	Offset int
}

// FindRepeatedKey returns the first repeated key of some valid JSON, or nil. With anyCase, keys that differ only in
// case are the same, as they are for the fields of a struct.
func FindRepeatedKey(data []byte, anyCase bool) *RepeatedKey {
	type place struct {
		object int
		name   string
	}
	seen := map[place]bool{}
	var objects []int // the offset of each object that is open
	var previous []byte
	for offset, token := range jsonStructure(data) {
		switch token[0] {
		case '{':
			objects = append(objects, offset)
		case '}':
			objects = objects[:len(objects)-1]
		case ':':
			name := unquoteKey(previous)
			key := place{object: objects[len(objects)-1], name: name}
			if anyCase {
				key.name = strings.ToLower(strings.ToUpper(name))
			}
			if seen[key] {
				return &RepeatedKey{Name: name, Offset: offset}
			}
			seen[key] = true
		}
		previous = token
	}
	return nil
}

func unquoteKey(quoted []byte) string {
	if !bytes.ContainsRune(quoted, '\\') {
		return string(quoted[1 : len(quoted)-1])
	}
	var name string
	_ = json.Unmarshal(quoted, &name) // It is a string of valid JSON.
	return name
}

// jsonStructure yields the strings, brackets and colons of some JSON, each with its offset. It is several times as fast
// as a decoder's tokens, which counts in an import.
func jsonStructure(data []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		for start := 0; start < len(data); {
			end := start + 1
			if data[start] == '"' {
				end = endOfString(data, start)
			}
			if strings.IndexByte(`"{}[]:`, data[start]) >= 0 && !yield(start, data[start:end]) {
				return
			}
			start = end
		}
	}
}

// endOfString returns the offset after the string that opens at start.
func endOfString(data []byte, start int) int {
	for i := start + 1; i < len(data); i++ {
		switch data[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return len(data)
}
