package changeset

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

var (
	testName = regexp.MustCompile(`(^|/)(tests?|specs?|__tests__|__snapshots__|testdata)/|` +
		`(^|/)(tests?|test[_-][^/]*|[^/]*[._-](test|spec))\.(go|py|rs|rb|[cm]?[jt]sx?)$`)
	lockName = regexp.MustCompile(
		`\.(lock|lockb|sum)$|-lock\.|^npm-shrinkwrap\.json$|^(requirements|constraints).*\.txt$`,
	)
	configName = regexp.MustCompile(
		`\.(toml|ini|cfg|conf|mk|gradle|kts|cmake|pth)$|\.(config|workspace)\.|(config|lint)[^/]*\.(jsonc?|ya?ml|xml)$|` +
			`^(package\.json|go\.(mod|work)|pom\.xml|(gnu)?makefile|justfile|cmakelists\.txt|build\.rs|rust-toolchain|(conftest|setup|noxfile|sitecustomize)\.py)$`,
	)
	// rootConfig is what counts as a tool's config only at the top of a repository.
	rootConfig = regexp.MustCompile(`^[^/]+\.(jsonc?|ya?ml)$`)
	testData   = regexp.MustCompile(`(^|/)(testdata|fixtures|__fixtures__|__snapshots__)/`)
)

// IsTest reports whether the usual runners take a file for a test, or for its data.
func IsTest(file string) bool { return testName.MatchString(file) }

// Protection says why only a person may approve a change to a file. It follows the file's path in a sentence.
type Protection string

// The protections that a file has by its name.
const (
	Instructions Protection = "instructs agents"
	LockFile     Protection = "is a lock file"
	Dotfile      Protection = "is a dotfile, which a tool may heed"
	ToolConfig   Protection = "is a tool's config"
)

// instructionsPath matches, in lower case, the files that coding agents read as their standing orders.
var instructionsPath = regexp.MustCompile(
	`(^|/)((agents?|claude|gemini|qwen)(\.override|\.local)?|skill|soul|copilot-instructions|[^/]*\.instructions)\.md$|` +
		`(^|/)\.(cursor/rules/|cursorrules$|windsurfrules$|clinerules)`,
)

// Protected returns a file's protection, or "" if it has none.
func Protected(file string) Protection {
	name := strings.ToLower(path.Base(file))
	switch {
	case instructionsPath.MatchString(strings.ToLower(file)):
		return Instructions
	case testData.MatchString(file), name == ".gitkeep", name == ".keep":
		return ""
	case lockName.MatchString(name):
		return LockFile
	case strings.HasPrefix(file, ".") || strings.Contains(file, "/."):
		return Dotfile
	case configName.MatchString(name), rootConfig.MatchString(file):
		return ToolConfig
	}
	return ""
}

// Matches reports whether a path is one that the globs name, or lies in a folder that they name.
func Matches(globs []string, file string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		glob = strings.TrimPrefix(path.Clean(glob), "/")
		return glob == "." || doublestar.MatchUnvalidated(glob, file) || doublestar.MatchUnvalidated(glob+"/**", file)
	})
}
