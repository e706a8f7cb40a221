package sandbox

import (
	"os"
	"path/filepath"

	"github.com/clawcrew/clawcrew/core/confinement"
)

// Advice says what a command that has failed in the cell seems to have lacked, or returns "".
func (c *Cell) Advice(command, output string) string {
	mechanism, _ := mechanismNamed(c.Mechanism) // The command has run, so it is known.
	home, _ := os.UserHomeDir()
	failure := confinement.Failure{
		Policy:        c.Policy,
		Command:       command,
		Output:        output,
		SharesDevices: !mechanism.hides,
		OwnPorts:      c.OwnNetwork,
		Outside: confinement.Outside{
			Home:   home,
			Path:   os.Getenv("PATH"),
			Exists: exists,
			IsSet:  func(name string) bool { return os.Getenv(name) != "" },
			Find:   findProgram,
		},
	}
	return failure.Advice()
}

func findProgram(program, path string) string {
	for _, dir := range filepath.SplitList(path) {
		file := filepath.Join(dir, program)
		if info, err := os.Stat(file); err == nil && !info.IsDir() && filepath.IsAbs(file) {
			return file
		}
	}
	return ""
}
