package setup

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/text"
)

var (
	quoted    = regexp.MustCompile(`'[^']*'|"(?:[^"\\]|\\.)*"`)
	separator = regexp.MustCompile(`&&|[;|\n(]`)
	// plainProgram matches a command that starts, after any assignments, with a name that is looked up on PATH.
	plainProgram = regexp.MustCompile(`^\s*(?:\w+=\S*\s+)*(\w[\w.+-]*)(?:[\s)]|$)`)
	// changesPath matches a command that sets PATH, or reads a script which may.
	changesPath = regexp.MustCompile(`\bPATH=|^\s*(\.|source|eval)\s`)
)

// programsIn returns the names that a line's commands start with. It stops where the line may change PATH,
// since a name could mean another program from there on.
func programsIn(line string) []string {
	var names []string
	for _, command := range separator.Split(quoted.ReplaceAllString(line, `""`), -1) {
		if changesPath.MatchString(command) {
			break
		}
		found := plainProgram.FindStringSubmatch(command)
		if found != nil && !slices.Contains(names, found[1]) {
			names = append(names, found[1])
		}
	}
	return names
}

// withPrograms returns words that name the files which a line's programs are in the trial's shell, or "".
func (t trialRun) withPrograms(ctx context.Context, line string) string {
	var files []string
	for _, name := range programsIn(line) {
		ran, err := t.shell.Run(ctx, "command -v "+name)
		file := strings.TrimSpace(ran.Output)
		if err == nil && ran.Exit == 0 && filepath.IsAbs(file) { // One of the shell's own commands has no file.
			files = append(files, text.Line(file, 300))
		}
	}
	if len(files) == 0 {
		return ""
	}
	return ", with " + strings.Join(files, " and ")
}
