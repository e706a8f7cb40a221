package propose

import (
	"regexp"
	"slices"
	"strings"
)

// rule matches a Makefile's rules, and not its assignments.
var rule = regexp.MustCompile(`^([^\t#=:][^#=:]*)::?([^=:][^#;]*|$)`)

// target is what make does for one name.
type target struct {
	prerequisites []string
	commands      [][]string
}

type targets map[string]target

func (s Source) makefileText() string {
	names := []string{"GNUmakefile", "makefile", "Makefile"} // Make reads the first that it finds.
	first := slices.IndexFunc(names, s.has)
	if first < 0 {
		return ""
	}
	return s.text(names[first])
}

func parseTargets(text string) targets {
	all := targets{}
	var current []string
	for line := range strings.Lines(strings.NewReplacer("\\\r\n", " ", "\\\n", " ").Replace(text)) {
		var more target
		if match := rule.FindStringSubmatch(line); match != nil {
			current = strings.Fields(match[1])
			more.prerequisites = strings.Fields(match[2])
		}
		recipe := strings.TrimLeft(line, "\t@+ ")
		if strings.HasPrefix(line, "\t") && !strings.HasPrefix(recipe, "-") { // After a dash, make ignores a failure.
			more.commands = heededCommands(recipe)
		}
		for _, name := range current {
			all[name] = target{
				prerequisites: append(all[name].prerequisites, more.prerequisites...),
				commands:      append(all[name].commands, more.commands...),
			}
		}
	}
	return all
}

// madeBy returns the targets that one target has made itself.
func (t targets) madeBy(name string) []string {
	names := slices.Clone(t[name].prerequisites)
	for _, words := range t[name].commands {
		isMake := slices.Contains([]string{"make", "$(MAKE)", "${MAKE}"}, words[0])
		hasOptions := slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, "-") })
		if isMake && !hasOptions {
			names = append(names, words[1:]...)
		}
	}
	return names
}

// makefile also reports whether there is a target named test.
func (s Source) makefile() (p Project, hasTest bool) {
	text := s.makefileText()
	all := parseTargets(text)
	var names []string
	for _, name := range []string{"check", "test"} {
		if _, ok := all[name]; ok {
			names = append(names, name)
		}
	}
	for _, name := range outermost(names, all.madeBy) {
		p.Checks = append(p.Checks, "make "+name)
	}
	p.Protect = s.ScriptsIn(text)
	return p, slices.Contains(names, "test")
}

// notRunByMake leaves out the checks that make check runs word for word.
func (s Source) notRunByMake(checks []string) []string {
	all := parseTargets(s.makefileText())
	var lines []string
	for _, name := range reached("check", all.madeBy) {
		for _, words := range all[name].commands {
			lines = append(lines, strings.Replace(strings.Join(words, " "), "npm test", "npm run test", 1))
		}
	}
	return slices.DeleteFunc(checks, func(check string) bool { return slices.Contains(lines, check) })
}
