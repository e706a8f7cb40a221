// Package confinement has the rules that keep a worker and the checks to their folder:
// what a command may read and write, which variables it gets, and which tools a worker may use.
package confinement

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/network"
)

// Policy is all that a confined command may use. Each path stands for all that is below it.
type Policy struct {
	Folder string   `json:"folder"`
	Read   []string `json:"read"`
	// Write lists the paths that may be both read and written.
	Write []string `json:"write"`
	Env   []string `json:"env"`
	// Network is what it may connect to.
	Network network.Policy `json:"network"`
}

// Within reports whether a clean path is a folder, or lies below it.
func Within(path, folder string) bool {
	const separator = string(filepath.Separator)
	return folder != "" && strings.HasPrefix(path+separator, strings.TrimSuffix(folder, separator)+separator)
}

// WithinAny reports whether a clean path is within one of the folders.
func WithinAny(path string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return Within(path, folder) })
}

// Outermost sorts paths, and leaves out each one that lies within another.
func Outermost(paths []string) (outer []string) {
	for _, path := range slices.Sorted(slices.Values(paths)) {
		if !WithinAny(path, outer) {
			outer = append(outer, path)
		}
	}
	return outer
}

// Quote joins words into a line from which a POSIX shell reads the same words.
func Quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}

// Advice tells a person which keys open what a confined command lacks.
const Advice = "Commands are confined to their folder. " +
	"To let them read or write another path, add it to the project's readPaths or writePaths; " +
	"to give them a variable, add its name to passEnv; " +
	"to let them reach a host, add it to allowHosts, or a port of this machine to localPorts."
