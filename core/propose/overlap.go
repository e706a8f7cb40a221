package propose

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// reached returns a script or a target, and all that it runs by any route.
func reached(start string, runs func(string) []string) []string {
	all := []string{start}
	for i := 0; i < len(all); i++ {
		all = Union(all, runs(all[i])...)
	}
	return all
}

// outermost leaves out each name that another runs. Of two that run each other, the later stays.
func outermost(names []string, runs func(string) []string) []string {
	kept := slices.Clone(names)
	for _, name := range names {
		runsIt := func(other string) bool { return other != name && slices.Contains(reached(other, runs), name) }
		if slices.ContainsFunc(kept, runsIt) {
			kept = slices.DeleteFunc(kept, func(other string) bool { return other == name })
		}
	}
	return kept
}

// heededCommands returns the words of a line's commands that run in its folder, and whose failure fails it.
func heededCommands(line string) (commands [][]string) {
	if strings.ContainsAny(line, ";|") {
		return nil
	}
	for command := range strings.SplitSeq(quotes.Replace(line), "&&") {
		words := slices.DeleteFunc(strings.Fields(command), isPrefix.MatchString)
		if len(words) == 0 {
			continue
		}
		if strings.TrimLeft(words[0], "(") == "cd" {
			break
		}
		commands = append(commands, words)
	}
	return commands
}

var (
	quotes = strings.NewReplacer(`"`, "", "'", "")
	// isPrefix matches the words that change nothing about which script a command runs.
	isPrefix = regexp.MustCompile(`^(\w+=.*|npx|cross-env|-s|--silent|--if-present)$`)
)

// scriptsRunBy returns a function that gives the scripts which one script runs itself.
func (m packageJSON) scriptsRunBy(manager string) func(string) []string {
	return func(name string) (names []string) {
		script, _ := m.Scripts[name].(string)
		if script == "" {
			return nil
		}
		if manager != "yarn" { // Since its second version, Yarn runs neither.
			names = []string{"pre" + name, "post" + name}
		}
		for _, words := range heededCommands(script) {
			for _, pattern := range scriptPatterns(words) {
				names = append(names, m.scriptsLike(pattern)...)
			}
		}
		return names
	}
}

// scriptPatterns returns the names, or the globs of names, of the scripts that a command runs.
func scriptPatterns(words []string) (patterns []string) {
	arguments := words[1:]
	switch words[0] {
	case "npm", "pnpm", "yarn", "bun", "node":
		explicit := len(arguments) == 2 && slices.Contains([]string{"run", "run-script", "--run"}, arguments[0])
		if explicit {
			return arguments[1:]
		}
		isOwnCommand := words[0] == "node" || slices.Equal(words, []string{"bun", "test"})
		if len(arguments) == 1 && !isOwnCommand {
			return arguments
		}
	case "npm-run-all", "npm-run-all2", "run-s", "run-p":
		return arguments
	case "concurrently":
		for _, argument := range arguments {
			if _, pattern, ok := strings.Cut(argument, "npm:"); ok {
				patterns = append(patterns, pattern)
			}
		}
	}
	return patterns
}

func (m packageJSON) scriptsLike(pattern string) (names []string) {
	for name := range m.Scripts {
		// In these globs a colon parts names, as a slash parts folders.
		matches, _ := path.Match(strings.ReplaceAll(pattern, ":", "/"), strings.ReplaceAll(name, ":", "/"))
		if matches {
			names = append(names, name)
		}
	}
	return names
}
