package repo

import (
	"os"
	"path/filepath"
	"strings"
)

// seedHeadings are the first lines of the files that the host writes into any
// folder that an agent runs in, unless agents.defaults.skipBootstrap is set.
var seedHeadings = map[string]string{
	"AGENTS.md": "Your Workspace", "SOUL.md": "Who You Are", "IDENTITY.md": "Who Am I?", "USER.md": "User Model", "BOOTSTRAP.md": "Birth Sequence",
}

// seeded returns those of the host's files that a folder has, and that its index, as ls-files --stage -z lists it, has not.
func seeded(folder, index string) (names []string) {
	for name, heading := range seedHeadings {
		text, _ := os.ReadFile(filepath.Join(folder, name)) // Mostly there is none.
		if strings.HasPrefix(string(text), "# "+name+" - "+heading+"\n") && !strings.Contains(index, "\t"+name+"\x00") {
			names = append(names, name)
		}
	}
	return names
}
