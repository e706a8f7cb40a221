package presetfile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"

	"github.com/clawcrew/clawcrew/core/preset"
)

var (
	// tomlKey starts a line that sets a key or opens a table.
	tomlKey = regexp.MustCompile(`^[ \t]*(?:\[+[ \t]*)?["']?([\w-]+)["']?[ \t]*[=.\]]`)
	// codexKey is one that an agent has, and a project's other TOML files do not.
	codexKey   = regexp.MustCompile(`(?mi)^[ \t]*["']?(?:developer_instructions|sandbox_mode)["']?[ \t]*[=:]`)
	firstTable = regexp.MustCompile(`(?m)^[ \t]*\[`)
)

// isCodexAgent tells an agent from a slash command, which has no name, and from a project's settings.
func isCodexAgent(stem string, text []byte) bool {
	top := text
	if at := firstTable.FindIndex(text); at != nil {
		top = text[:at[0]]
	}
	named := nameLine.Match(top)
	return named && descriptionKey.Match(top) || codexKey.Match(text) && (named || stem != "config")
}

// readTOML reads a Codex agent as the header that would say the same.
func (r *reader) readTOML(text []byte) {
	var table map[string]any
	if err := toml.Unmarshal(plainSpaces(text), &table); err != nil {
		line := 1
		if placed, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ = placed.Position()
		}
		r.note(line, preset.Error, "the file is not valid TOML: "+strings.TrimPrefix(err.Error(), "toml: "))
		return
	}
	lines := map[string]int{}
	for i, line := range strings.Split(string(text), "\n") {
		if found := tomlKey.FindStringSubmatch(line); found != nil {
			lines[found[1]] = cmp.Or(lines[found[1]], i+1)
		}
	}
	root, budget := nodeOf(table, 1, lines), maxValues
	if r.check(root, &budget) {
		r.checkPlacement(root)
		r.readFields(root)
	}
}

// nodeOf puts a key on the first line that names it, or else on its parent's.
func nodeOf(value any, line int, lines map[string]int) *yaml.Node {
	node := &yaml.Node{Line: line}
	switch value := value.(type) {
	case map[string]any:
		node.Kind = yaml.MappingNode
		for _, key := range slices.Sorted(maps.Keys(value)) {
			at := max(lines[key], line)
			node.Content = append(node.Content, nodeOf(key, at, lines), nodeOf(value[key], at, lines))
		}
	case []any:
		node.Kind = yaml.SequenceNode
		for _, item := range value {
			node.Content = append(node.Content, nodeOf(item, line, lines))
		}
	default:
		node.Kind, node.Value = yaml.ScalarNode, fmt.Sprint(value)
	}
	return node
}

// checkPlacement finds a limit that was added at the end of a file, and so fell into its last table.
func (r *reader) checkPlacement(node *yaml.Node) {
	for _, value := range pairsWithin(node) {
		if limit := field(value, "sandboxmode", "readonly", "approvalpolicy", "defaultpermissions"); limit != nil {
			r.fail(limit, "this limit is inside a table, where it limits nothing; move it above the first [table]")
		}
		r.checkPlacement(value)
	}
}
