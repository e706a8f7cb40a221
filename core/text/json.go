package text

import (
	"bytes"
	"encoding/json"
)

// JSON returns plain data as JavaScript would write it, with
// markup left unescaped.
func JSON(v any, indent string) []byte {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", indent)
	if err := enc.Encode(v); err != nil {
		panic(err) // every value here is plain data
	}
	return bytes.TrimSuffix(b.Bytes(), []byte("\n"))
}
