package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// systemProgramDirs need no look, since they are among the systemPaths.
var systemProgramDirs = []string{"/bin", "/sbin", "/usr/bin", "/usr/sbin"}

// installedParts are the parts of a toolchain's folder that its programs need.
// The rest of the folder may hold anything, such as Cargo's credentials.
var installedParts = strings.Fields(`
	bin sbin shims lib lib64 libexec include share ssl conf versions version installs plugins
	pyvenv.cfg release jmods Cellar opt`)

// toolchains returns what the programs on a PATH need to read.
func toolchains(path string) []string {
	var paths []string
	seen := map[string]bool{}
	addInstallation := func(dir string) {
		if !seen[dir] {
			seen[dir] = true
			paths = append(paths, installation(dir)...)
		}
	}
	for _, dir := range filepath.SplitList(path) {
		dir = filepath.Clean(dir)
		if !filepath.IsAbs(dir) || slices.Contains(systemProgramDirs, dir) {
			continue
		}
		addInstallation(dir)
		for _, program := range linkTargets(dir) {
			paths = append(paths, program)
			if prefix, _, inNodeModules := strings.Cut(program, "/node_modules/"); inNodeModules {
				paths = append(paths, filepath.Join(prefix, "node_modules"))
			} else if filepath.Base(filepath.Dir(program)) == "bin" {
				addInstallation(filepath.Dir(program))
			}
		}
	}
	return paths
}

// linkTargets returns where the symbolic links in a folder lead.
func linkTargets(dir string) []string {
	var links []string
	entries, _ := os.ReadDir(dir) // A PATH may name what is not there.
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink != 0 {
			links = append(links, filepath.Join(dir, entry.Name()))
		}
	}
	return realPaths(links...)
}

// installation returns a folder of programs, and what was installed with them.
func installation(dir string) []string {
	prefix := filepath.Dir(dir)
	name := filepath.Base(dir)
	home, _ := os.UserHomeDir()
	switch {
	case name != "bin" && name != "shims", prefix == home:
		return []string{dir}
	case filepath.Base(prefix) == ".local": // Its share folder has keyrings.
		return []string{dir, filepath.Join(prefix, "lib")}
	case exists(filepath.Join(prefix, "pkg", "tool")): // Go builds from the source that it comes with.
		return []string{prefix}
	}
	paths := []string{dir}
	for _, part := range installedParts {
		paths = append(paths, filepath.Join(prefix, part))
	}
	return paths
}
