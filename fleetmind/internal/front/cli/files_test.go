package cli_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// private checks that only its owner can read a file.
func private(ts *testscript.TestScript, _ bool, file []string) {
	info, err := os.Stat(ts.MkAbs(file[0]))
	ts.Check(err)
	if info.Mode().Perm() != 0o600 {
		ts.Fatalf("its mode is %v", info.Mode())
	}
}

// garble zeroes some words wherever a file has them.
func garble(ts *testscript.TestScript, _ bool, args []string) {
	text := strings.ReplaceAll(ts.ReadFile(args[0]), args[1], string(make([]byte, len(args[1]))))
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(text), 0o600))
}

// configured runs later commands as the host would, with the plugin's config in a file.
func configured(ts *testscript.TestScript, _ bool, file []string) {
	const setup = `{"stateDir": %q, "hostVersion": "2026.9.6", "hostConfig": {}, "config": %s}`
	content := os.Expand(ts.ReadFile(file[0]), ts.Getenv)
	ts.Setenv("CLAWCREW_SETUP", fmt.Sprintf(setup, ts.MkAbs("."), content))
}

// covers checks that the last output has all the JSON of a file. An object may have gained keys, and an export a version.
func covers(ts *testscript.TestScript, _ bool, file []string) {
	values := func(name string) (all []any) {
		for in := json.NewDecoder(bytes.NewBufferString(ts.ReadFile(name))); in.More(); {
			var value any
			ts.Check(in.Decode(&value))
			all = append(all, value)
		}
		return withoutFormat(all)
	}
	var compare func(path string, got, want any)
	compare = func(path string, got, want any) {
		switch want := want.(type) {
		case map[string]any:
			object, _ := got.(map[string]any)
			for key, value := range want {
				compare(path+"."+key, object[key], value)
			}
		case []any:
			list, _ := got.([]any)
			compare(path+".length", len(list), len(want))
			for i, value := range want {
				compare(fmt.Sprint(path, ".", i), list[i], value)
			}
		default:
			if got != want {
				ts.Fatalf("%s is %v, and was %v", path, got, want)
			}
		}
	}
	compare(file[0], values("stdout"), values(file[0]))
}

// withoutFormat drops what differs between the formats of an export: each line's version, and the last line.
func withoutFormat(values []any) (records []any) {
	for _, value := range values {
		line, _ := value.(map[string]any)
		if _, isExport := line["v"].(float64); isExport {
			delete(line, "v")
		}
		if line["end"] == nil {
			records = append(records, value)
		}
	}
	return records
}
