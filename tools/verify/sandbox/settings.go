package sandbox

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/confinement"
)

// withToolHomes adds a variable for each toolchain that is in its usual place in the home folder, because
// a confined command has another home. It also returns the folders of all toolchains that have a variable.
func withToolHomes(env []string) (extended, folders []string) {
	home, _ := os.UserHomeDir()
	for name, usual := range confinement.ToolHomes {
		if set := os.Getenv(name); set != "" {
			folders = append(folders, set)
			continue
		}
		folder := filepath.Join(home, usual)
		if usual != "" && exists(folder) {
			env = append(env, name+"="+folder)
			folders = append(folders, folder)
		}
	}
	return env, folders
}

// userSettings is what the person's own config says of the way to packages.
type userSettings struct {
	// files holds what a cell gets of each of MirrorFiles and HomeFiles.
	files map[string]string
	// certificates are files that commands must be able to read.
	certificates []string
	mirrors      []string
	upstream     confinement.Upstream
}

func readUserSettings() userSettings {
	s := userSettings{files: map[string]string{}}
	for _, name := range confinement.Certificates {
		value := cmp.Or(os.Getenv(name), os.Getenv(strings.ToLower(name)))
		s.certificates = append(s.certificates, filepath.SplitList(value)...)
	}
	var whole, kept []string
	read := func(file string, wanted *regexp.Regexp) string {
		content, _ := os.ReadFile(file) // Most users have none.
		lines, certificates := confinement.MirrorSettings(string(content), wanted)
		s.certificates = append(s.certificates, certificates...)
		whole = append(whole, string(content))
		kept = append(kept, lines)
		return lines
	}
	home, _ := os.UserHomeDir()
	for _, name := range slices.Sorted(maps.Keys(confinement.MirrorFiles)) {
		s.files[name] = read(filepath.Join(home, name), confinement.MirrorFiles[name])
	}
	for name, harmlessPart := range confinement.HomeFiles {
		content, _ := os.ReadFile(filepath.Join(home, name)) // Most users have none.
		s.files[name] = harmlessPart(string(content))
	}
	kept = append(kept, s.files[confinement.MavenSettings])
	for _, file := range slices.Sorted(maps.Keys(confinement.SystemMirrorFiles)) {
		read(file, confinement.SystemMirrorFiles[file])
	}
	s.mirrors = confinement.Mirrors(os.Environ(), kept)
	s.upstream = confinement.FindUpstream(os.Getenv, strings.Join(whole, "\n"))
	return s
}

// UserMirrors returns the mirrors that the person's own config names, which every cell may reach.
func UserMirrors() []string { return readUserSettings().mirrors }

// copyTo gives a cell the user's mirrors, in the files where its tools look for them.
func (s userSettings) copyTo(places confinement.Places) error {
	for name, lines := range s.files {
		if lines == "" {
			continue
		}
		folder := places.Home
		if rest, forCargo := strings.CutPrefix(name, ".cargo/"); forCargo { // A cell's CARGO_HOME is in the cache.
			folder = places.Cache
			name = filepath.Join("cargo", rest)
		}
		if err := writeInside(folder, name, lines); err != nil {
			return fmt.Errorf("copy the mirror settings in %s: %w", name, err)
		}
	}
	return nil
}

// plainCargoConfig returns the user's Cargo config, unless it may hold a secret.
// Cargo looks in every folder above a project, and stops at a file that it may not read.
func plainCargoConfig() []string {
	var files []string
	home, _ := os.UserHomeDir()
	for _, name := range []string{"config", "config.toml"} {
		file := filepath.Join(home, ".cargo", name)
		content, err := os.ReadFile(file)
		if err == nil && !confinement.MayHoldSecret(string(content)) {
			files = append(files, file)
		}
	}
	return files
}

// writeInside writes a file below a folder that commands have written to, and follows no link out of it.
func writeInside(folder, name, content string) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	old, _ := root.ReadFile(name)
	if string(old) == content { // Another command may be reading it.
		return nil
	}
	if err := root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	return root.WriteFile(name, []byte(content), 0o600)
}
