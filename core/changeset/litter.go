package changeset

import (
	"regexp"
	"strings"
)

// hostHeadings are the first lines of the files that OpenClaw writes into any
// folder that an agent runs in, unless agents.defaults.skipBootstrap is set.
var hostHeadings = map[string]string{
	"AGENTS.md":    "Your Workspace",
	"SOUL.md":      "Who You Are",
	"IDENTITY.md":  "Who Am I?",
	"USER.md":      "User Model",
	"BOOTSTRAP.md": "Birth Sequence",
}

// litter matches the notes of the host's memory flush, and what Python leaves beside any code that it runs.
var litter = regexp.MustCompile(`^memory/\d{4}-\d\d-\d\d(-[^/]*)?\.md$|(^|/)__pycache__/`)

// IsLitter reports whether a new file is one that appears in a folder whatever the work is. text reads the file.
func IsLitter(file string, text func() string) bool {
	if litter.MatchString(file) {
		return true
	}
	heading, isStarterFile := hostHeadings[file]
	return isStarterFile && strings.HasPrefix(text(), "# "+file+" - "+heading+"\n")
}
