package confine

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/clawcrew/clawcrew/core/confinement"
)

// withToolHomes names the toolchains that are in their usual place, since a command has another home folder. It also returns them all.
func withToolHomes(env []string) (_, homes []string) {
	home, _ := os.UserHomeDir()
	for name, usual := range confinement.ToolHomes {
		if set := os.Getenv(name); set != "" {
			homes = append(homes, set)
		} else if place := filepath.Join(home, usual); usual != "" && len(realPaths(place)) > 0 {
			env, homes = append(env, name+"="+place), append(homes, place)
		}
	}
	return env, homes
}

// copyMirrorSettings gives a command's home folder the user's proxies and mirrors. It returns the certificates that it must be able to read.
func copyMirrorSettings(own confinement.Places) (certificates []string, err error) {
	for _, name := range confinement.Certificates {
		certificates = append(
			certificates,
			filepath.SplitList(cmp.Or(os.Getenv(name), os.Getenv(strings.ToLower(name))))...)
	}
	home, _ := os.UserHomeDir()
	for name, lines := range confinement.MirrorFiles {
		text, _ := os.ReadFile(filepath.Join(home, name)) // Mostly there is none.
		kept, named := confinement.MirrorSettings(string(text), lines)
		if certificates = append(certificates, named...); kept == "" {
			continue
		}
		place := own.Home
		if rest, isCargos := strings.CutPrefix(name, ".cargo/"); isCargos {
			place, name = own.Cache, filepath.Join("cargo", rest)
		}
		err = cmp.Or(err, writeInside(place, name, kept))
	}
	return certificates, err
}

// plainCargoConfig returns the user's Cargo config, unless it may hold a secret. Cargo looks in every folder above a project, and stops at a file that it may not read.
func plainCargoConfig() (files []string) {
	home, _ := os.UserHomeDir()
	for _, name := range []string{"config", "config.toml"} {
		file := filepath.Join(home, ".cargo", name)
		if text, err := os.ReadFile(file); err == nil && !confinement.MayHoldSecret(string(text)) {
			files = append(files, file)
		}
	}
	return files
}

// writeInside follows no link out of a folder that commands have written to.
func writeInside(folder, name, text string) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	if old, _ := root.ReadFile(name); string(old) == text { // Another command may be reading it.
		return nil
	}
	return cmp.Or(root.MkdirAll(filepath.Dir(name), 0o700), root.WriteFile(name, []byte(text), 0o600))
}

// UserPath returns this process's PATH, and then what the user's login shell adds. A gateway that runs as a service has a minimal one.
var UserPath = sync.OnceValue(func() string {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	const mark = "PATH-OF-THE-LOGIN-SHELL="
	login := exec.CommandContext(
		ctx,
		cmp.Or(os.Getenv("SHELL"), "sh"),
		"-l",
		"-c",
		"printf '\\n%s' "+mark+"; printenv PATH",
	)
	login.WaitDelay = 100 * time.Millisecond
	out, _ := login.Output() // Then it adds nothing.
	_, more, _ := strings.Cut(string(out), mark)
	more, _, _ = strings.Cut(more, "\n")
	var dirs []string
	for _, dir := range slices.Concat(filepath.SplitList(os.Getenv("PATH")), filepath.SplitList(more)) {
		if filepath.IsAbs(dir) && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return strings.Join(dirs, string(os.PathListSeparator))
})
