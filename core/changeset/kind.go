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

// Protected says what kind of file decides how the checks run, as the end of a sentence. It is "" for any other.
func Protected(file string) string {
	name := strings.ToLower(path.Base(file))
	switch {
	case testData.MatchString(file), name == ".gitkeep", name == ".keep":
		return ""
	case lockName.MatchString(name):
		return "is a lock file"
	case strings.HasPrefix(file, ".") || strings.Contains(file, "/."):
		return "is a dotfile, which a tool may heed"
	case configName.MatchString(name), rootConfig.MatchString(file):
		return "is a tool's config"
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
