package confine

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/confinement"
)

// system is what every command may read, as far as it exists. The last is often a link out of /etc.
var system = strings.Fields(`/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /nix/store /snap /var/lib/ca-certificates
	/System /Library /Applications/Xcode.app /opt/homebrew /private/var/db /private/var/select /etc/resolv.conf`)

// installed are the parts of a folder that a toolchain is installed in, beside its programs. The rest may hold anything, such as Cargo's credentials.
var installed = strings.Fields(
	"bin sbin shims lib lib64 libexec include share ssl conf versions version installs plugins pyvenv.cfg release jmods Cellar opt",
)

// toolchains returns what the programs on a PATH need to read.
func toolchains(path string) (paths []string) {
	seen := map[string]bool{}
	add := func(dir string) {
		if !seen[dir] {
			seen[dir], paths = true, append(paths, installation(dir)...)
		}
	}
	for _, dir := range filepath.SplitList(path) {
		if dir = filepath.Clean(
			dir,
		); !filepath.IsAbs(dir) ||
			slices.Contains([]string{"/bin", "/sbin", "/usr/bin", "/usr/sbin"}, dir) {
			continue
		}
		add(dir)
		entries, _ := os.ReadDir(dir) // A PATH may name what is not there.
		for _, entry := range entries {
			if entry.Type()&fs.ModeSymlink == 0 {
				continue
			}
			for _, program := range realPaths(filepath.Join(dir, entry.Name())) {
				paths = append(paths, program)
				if prefix, _, isNodes := strings.Cut(program, "/node_modules/"); isNodes {
					paths = append(paths, filepath.Join(prefix, "node_modules"))
				} else if filepath.Base(filepath.Dir(program)) == "bin" {
					add(filepath.Dir(program))
				}
			}
		}
	}
	return paths
}

// installation returns a folder of programs, and what was installed with them.
func installation(dir string) []string {
	prefix, paths := filepath.Dir(dir), []string{dir}
	home, _ := os.UserHomeDir()
	switch base := filepath.Base(dir); {
	case base != "bin" && base != "shims", prefix == home:
		return paths
	case filepath.Base(prefix) == ".local": // Its share has keyrings.
		return append(paths, filepath.Join(prefix, "lib"))
	case len(realPaths(filepath.Join(prefix, "pkg", "tool"))) > 0: // Go builds from the source that it comes with.
		return []string{prefix}
	}
	for _, part := range installed {
		paths = append(paths, filepath.Join(prefix, part))
	}
	return paths
}

// realPaths returns where those of some paths lead that exist.
func realPaths(paths ...string) (found []string) {
	for _, path := range paths {
		if target, err := filepath.EvalSymlinks(path); path != "" && err == nil {
			found = append(found, target)
		}
	}
	return found
}

// grant returns those of some paths that exist, each under its own name and its real one. Landlock
// cannot cut a hole, so a folder that holds a private one is replaced by all else that it holds.
func grant(private []string, paths ...string) (granted []string) {
	for _, path := range paths {
		for _, target := range realPaths(path) {
			if !slices.ContainsFunc(private, func(hole string) bool { return confinement.Within(hole, target) }) {
				granted = append(granted, filepath.Clean(path), target)
			} else if !slices.Contains(private, target) {
				entries, _ := os.ReadDir(target) // What cannot be listed is not granted.
				for _, entry := range entries {
					if entry.Type()&fs.ModeSymlink == 0 {
						granted = append(granted, grant(private, filepath.Join(target, entry.Name()))...)
					}
				}
			}
		}
	}
	return granted
}

// Real returns where an absolute path leads, whether or not its last parts exist. A link that leads nowhere is an error.
func Real(path string) (string, error) {
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) || path == filepath.Dir(path) {
		return filepath.EvalSymlinks(path)
	}
	parent, err := Real(filepath.Dir(path))
	return filepath.Join(parent, filepath.Base(path)), err
}

// RemoveAll is os.RemoveAll for a folder in which a tool may have made read-only folders, as Go does in its cache.
func RemoveAll(path string) error {
	if err := os.RemoveAll(path); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	_ = filepath.WalkDir(
		path,
		func(path string, entry fs.DirEntry, err error) error { // The second try reports what is left.
			if err == nil && entry.IsDir() {
				_ = os.Chmod(path, 0o700)
			}
			return nil
		},
	)
	return os.RemoveAll(path)
}
