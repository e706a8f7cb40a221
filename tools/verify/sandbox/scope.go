package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/confinement"
	"github.com/clawcrew/clawcrew/core/network"
)

// Scope says what a cell's commands may use, besides the system and the toolchains on their Path.
type Scope struct {
	// Folder is where they work, and Cache is where their tools keep downloads. They may write both.
	Folder, Cache string
	// Read and Write are further paths that they may read, or read and write.
	Read, Write []string
	// Private folders are left out of any wider folder that is granted, as the home folder always is.
	Private []string
	// Checkout is the person's own checkout. It is private too, and no toolchain in it is granted.
	Checkout string
	// Path is their PATH.
	Path string
	// PassEnv names the variables of this process that they get, besides the harmless ones.
	PassEnv []string
	// Network is what they may connect to. Its Mirrors are found from the user's own config.
	Network network.Policy
	Bounds  Bounds
}

// systemPaths are what every command may read, as far as they exist. The last is often a link out of /etc.
var systemPaths = strings.Fields(`
	/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /nix/store /snap /var/lib/ca-certificates
	/System /Library /Applications/Xcode.app /opt/homebrew /private/var/db /private/var/select /etc/resolv.conf`)

// alwaysPrivate are left out of the system's folders on a Mac: the second name of the user's files, and its keys.
var alwaysPrivate = []string{confinement.DataVolume, "/Library/Keychains"}

// policy turns the scope into the exact paths and variables of a cell.
// The settings are files of the user's that tools must be able to read.
func (s Scope) policy(places confinement.Places, settings []string) confinement.Policy {
	home, _ := os.UserHomeDir() // Without one, there is none to keep out.
	dirs := s.programDirs()
	path := strings.Join(dirs, string(os.PathListSeparator))
	tools := slices.DeleteFunc(toolchains(path), s.inCheckout)
	inherited, toolHomes := withToolHomes(os.Environ())

	env := confinement.Environment(inherited, path, s.PassEnv, &places)
	env = append(env, confinement.ManagerVariables(dirs, s.Folder)...)
	pipUserBase := filepath.Join(home, ".local")
	if slices.Contains(tools, filepath.Join(pipUserBase, "lib")) {
		env = append(env, "PYTHONUSERBASE="+pipUserBase)
	}

	// What the caller names may hold the home folder or the checkout. What we find by ourselves may not.
	private := slices.Concat(realPaths(s.Private...), realPaths(alwaysPrivate...))
	allPrivate := slices.Concat(private, realPaths(home, s.Checkout))
	found := slices.Concat(systemPaths, tools, toolHomes, settings)
	read := slices.Concat(grant(allPrivate, found...), grant(private, s.Read...))
	write := slices.Concat(grant(nil, s.Folder, s.Cache, places.Home, places.Temp), grant(private, s.Write...))
	return confinement.Policy{
		Folder:  s.Folder,
		Network: s.Network,
		Env:     env,
		Read:    confinement.Outermost(read),
		Write:   confinement.Outermost(write),
	}
}

// programDirs returns the folders of the commands' PATH.
func (s Scope) programDirs() (dirs []string) {
	for _, dir := range filepath.SplitList(s.Path) {
		dir = confinement.UsualName(dir)
		if !s.inCheckout(dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

func (s Scope) inCheckout(path string) bool {
	return confinement.WithinAny(path, append(realPaths(s.Checkout), s.Checkout))
}

// grant returns the paths that exist, each under its own name and its real one. Landlock cannot cut
// a hole in a folder, so a folder that holds a private one is replaced by all else that it holds.
func grant(private []string, paths ...string) []string {
	var granted []string
	for _, path := range paths {
		target, exists := realPath(path)
		if !exists || slices.Contains(private, target) {
			continue
		}
		holdsPrivate := slices.ContainsFunc(private, func(hole string) bool { return confinement.Within(hole, target) })
		if holdsPrivate {
			granted = append(granted, grant(private, entriesButLinks(target)...)...)
		} else {
			granted = append(granted, confinement.UsualName(filepath.Clean(path)), target)
		}
	}
	return granted
}

func entriesButLinks(folder string) []string {
	var paths []string
	entries, _ := os.ReadDir(folder) // What cannot be listed is not granted.
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink == 0 {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	return paths
}
