package presetfile

import (
	"iter"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// pairs yields the keys and values of a map, and nothing for any other node.
func pairs(mapping *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		for pair := range slices.Chunk(mapping.Content, 2) {
			if mapping.Kind != yaml.MappingNode || !yield(pair[0], pair[1]) {
				return
			}
		}
	}
}

// pairsWithin yields the pairs of a map, or of each map in a list.
func pairsWithin(node *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		for _, item := range items(node) {
			for key, value := range pairs(item) {
				if !yield(key, value) {
					return
				}
			}
		}
	}
}

// items gives those of a list, or else the node alone.
func items(node *yaml.Node) []*yaml.Node {
	if node.Kind == yaml.SequenceNode {
		return node.Content
	}
	return []*yaml.Node{node}
}

// field gives the value of the first key with one of the folded names, or nil.
func field(mapping *yaml.Node, names ...string) *yaml.Node {
	for key, value := range pairs(mapping) {
		if slices.Contains(names, fold(key.Value)) {
			return value
		}
	}
	return nil
}

func isNull(node *yaml.Node) bool { return node.Tag == "!!null" }

// boolean also takes the older YAML spellings, such as no and off, and any of them in quotes.
func boolean(node *yaml.Node) (value, ok bool) {
	switch strings.ToLower(strings.TrimSpace(node.Value)) {
	case "true", "yes", "y", "on":
		return true, true
	case "false", "no", "n", "off":
		return false, true
	}
	return false, false
}
