package setup

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/tools/bridge"
	"github.com/clawcrew/clawcrew/tools/verify/sandbox"
)

// Before it runs a plugin's command, the host moves Node's folder, /usr/bin and /bin to the front of its PATH,
// and sets this variable.
const reorderedMark = "OPENCLAW_PATH_BOOTSTRAPPED"

// TerminalPath returns the PATH that the person has started this command with. It leaves out the relative
// folders, which would lead into a worker's files.
func TerminalPath(host *bridge.Setup) string {
	path := os.Getenv("PATH")
	startedByHost := host.HostConfig != nil
	if startedByHost && os.Getenv(reorderedMark) != "" {
		path = cmp.Or(sandbox.StartingPath(os.Getppid()), path)
	}
	isRelative := func(dir string) bool { return !filepath.IsAbs(dir) }
	dirs := slices.DeleteFunc(filepath.SplitList(path), isRelative)
	return strings.Join(dirs, string(os.PathListSeparator))
}

// inHostsOrder reports whether a PATH starts as the host's does. An earlier release's setup stored that one.
func inHostsOrder(path string) bool {
	dirs := filepath.SplitList(path)
	system := []string{"/usr/bin", "/bin"}
	startsWithSystem := func(dirs []string) bool { return len(dirs) >= 2 && slices.Equal(dirs[:2], system) }
	if len(dirs) == 0 || !holdsNodeOrIsGone(dirs[0]) {
		return false
	}
	return startsWithSystem(dirs) || startsWithSystem(dirs[1:])
}

// holdsNodeOrIsGone allows for a version of Node that has been removed since.
func holdsNodeOrIsGone(dir string) bool {
	_, nodeErr := os.Stat(filepath.Join(dir, "node"))
	_, dirErr := os.Stat(dir)
	return nodeErr == nil || dirErr != nil
}
