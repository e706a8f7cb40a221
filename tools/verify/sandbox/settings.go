package sandbox

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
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

// copyMirrorSettings gives a cell's home folder the user's proxies and mirrors.
// It returns the certificates that commands must be able to read.
func copyMirrorSettings(places confinement.Places) (certificates []string, err error) {
	for _, name := range confinement.Certificates {
		value := cmp.Or(os.Getenv(name), os.Getenv(strings.ToLower(name)))
		certificates = append(certificates, filepath.SplitList(value)...)
	}
	home, _ := os.UserHomeDir()
	for name, wanted := range confinement.MirrorFiles {
		content, _ := os.ReadFile(filepath.Join(home, name)) // Most users have none.
		kept, named := confinement.MirrorSettings(string(content), wanted)
		certificates = append(certificates, named...)
		if kept == "" {
			continue
		}
		folder := places.Home
		if rest, forCargo := strings.CutPrefix(name, ".cargo/"); forCargo { // A cell's CARGO_HOME is in the cache.
			folder = places.Cache
			name = filepath.Join("cargo", rest)
		}
		if err := writeInside(folder, name, kept); err != nil {
			return nil, fmt.Errorf("copy the mirror settings in %s: %w", name, err)
		}
	}
	return certificates, nil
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
