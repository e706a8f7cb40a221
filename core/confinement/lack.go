package confinement

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

// A failure is all that shows what a confined command has lacked. So these rules take names from its output, and
// keep those for which the machine bears the suspicion out. The result is only advice, and nothing is decided by it.

// Failure is a confined command that has failed.
type Failure struct {
	Policy
	Command, Output string
	// SharesDevices says that the cell cannot have terminals and shared memory of its own.
	SharesDevices bool
	// OwnPorts says that the cell's ports are not the machine's.
	OwnPorts bool
	Outside  Outside
}

// Outside is what the person has.
type Outside struct {
	Home string
	// Exists reports whether a path is there, and IsSet whether a variable has a value.
	Exists, IsSet func(string) bool
	// Find returns where a program is on some PATH, or "".
	Find func(program, path string) string
	// Path is their own PATH.
	Path string
}

// maxAdvice is how many causes are named.
const maxAdvice = 3

// Advice returns a sentence or two for each likely cause, or "". The flags that it names are those of setup and verify.
func (f Failure) Advice() string {
	causes := slices.Concat(f.missingPrograms(), f.snapPrograms())
	if len(causes) == 0 {
		causes = slices.Concat(f.closedDevices(), f.closedPaths(), f.missingVariables(), f.closedPorts())
	}
	return strings.Join(causes[:min(len(causes), maxAdvice)], " ")
}

// variable returns the value that the command had.
func (f Failure) variable(name string) (value string) {
	for _, entry := range f.Env {
		if rest, found := strings.CutPrefix(entry, name+"="); found {
			value = rest
		}
	}
	return value
}

// distinct returns the first group that each match of a pattern has filled, each once.
func distinct(pattern *regexp.Regexp, text string) (found []string) {
	for _, match := range pattern.FindAllStringSubmatch(text, 200) {
		at := slices.IndexFunc(match[1:], func(group string) bool { return group != "" })
		if name := match[1+at]; !slices.Contains(found, name) {
			found = append(found, name)
		}
	}
	return found
}

// notFound matches the words of the shells, of make and of env.
var notFound = regexp.MustCompile(
	`(?m)(?:^|\s)([\w.+-]+): (?:command )?not found|^(?:make|env)\S*: [‘']?([\w.+-]+)[’']?: No such file`,
)

func (f Failure) missingPrograms() (advice []string) {
	for _, program := range distinct(notFound, f.Output) {
		if f.Outside.Find(program, f.variable("PATH")) != "" {
			continue
		}
		theirs := f.Outside.Find(program, f.Outside.Path)
		if theirs == "" {
			const format = "The program `%s` is not on the commands' PATH. Install it, or put its folder on your PATH."
			advice = append(advice, fmt.Sprintf(format, program))
			continue
		}
		const format = "The program `%s` is in `%s`, which commands do not get. " +
			"Install it outside your checkout, or have a --setup command install it in each copy."
		advice = append(advice, fmt.Sprintf(format, program, path.Dir(theirs)))
	}
	return advice
}

var word = regexp.MustCompile(`([\w.+-]+)`)

func (f Failure) snapPrograms() (advice []string) {
	for _, program := range distinct(word, f.Command) {
		found := f.Outside.Find(program, f.variable("PATH"))
		if strings.HasSuffix(path.Dir(found), "/snap/bin") {
			const format = "`%s` comes from Snap, whose launcher cannot run in a cell. Put the folder of the program " +
				"itself, such as /snap/%[1]s/current/bin, before /snap/bin on your PATH, or install it another way."
			advice = append(advice, fmt.Sprintf(format, program))
		}
	}
	return advice
}

var deviceWords = regexp.MustCompile(`/dev/(shm|ptmx|pts)|SemLock|sem_open|shm_open|openpty|pty devices`)

func (f Failure) closedDevices() []string {
	if !f.SharesDevices || !deviceWords.MatchString(f.Output) {
		return nil
	}
	return []string{"It seems to need a terminal or shared memory. On this machine a cell cannot have its own, " +
		"and yours stay closed. On Linux, bubblewrap gives each cell its own."}
}

var (
	absolutePath = regexp.MustCompile(`(?:^|[\s'"‘“(=])(/[\w.+@~/-]*\w)`)
	accessWords  = regexp.MustCompile(
		`(?i)no such file|not found|not exist|denied|not permitted|read-only|ENOENT|EACCES|EROFS`,
	)
	writeWords = regexp.MustCompile(`(?i)read-only|EROFS|creat|writ|mkdir|touch`)
)

func (f Failure) closedPaths() (advice []string) {
	for line := range strings.Lines(f.Output) {
		if !accessWords.MatchString(line) {
			continue
		}
		for _, name := range distinct(absolutePath, line) {
			cause := f.closedPath(path.Clean(name), writeWords.MatchString(line))
			if cause != "" && !slices.Contains(advice, cause) {
				advice = append(advice, cause)
			}
		}
	}
	return advice
}

func (f Failure) closedPath(name string, writes bool) string {
	if home := f.variable("HOME"); Within(name, home) {
		theirs := f.Outside.Home + strings.TrimPrefix(name, home)
		if name == home || !f.Outside.Exists(theirs) {
			return ""
		}
		const format = "Commands have a home folder of their own, without your `%s`. " +
			"Open that with --read-path, and name it by its whole path."
		return fmt.Sprintf(format, theirs)
	}
	switch {
	case WithinAny(name, f.Write), WithinAny(name, []string{"/dev", "/proc", "/tmp"}) && writes:
		return ""
	case writes && !f.allows(name, reading) && f.Outside.Exists(path.Dir(name)):
		return fmt.Sprintf(
			"Commands may not write `%s`. To open its folder, add --write-path %s.",
			name,
			path.Dir(name),
		)
	case !f.allows(name, reading) && f.Outside.Exists(name):
		return fmt.Sprintf("Commands may not read `%s`. To open it, add --read-path %[1]s.", name)
	}
	return ""
}

var variableName = regexp.MustCompile(`\b([A-Z][A-Z0-9]*_[A-Z0-9_]+)\b|\$\{?([A-Z]{2,})\b`)

func (f Failure) missingVariables() (advice []string) {
	for _, name := range distinct(variableName, f.Command+"\n"+f.Output) {
		if f.variable(name) == "" && f.Outside.IsSet(name) && name != "PWD" {
			const format = "Commands do not get your variable `%s`. If they need it, add --pass-env %[1]s."
			advice = append(advice, fmt.Sprintf(format, name))
		}
	}
	return advice
}

var refusedPort = regexp.MustCompile(`(?:localhost|127\.0\.0\.1|::1)(?:\]?:|\W{1,5}port )(\d{2,5})`)

func (f Failure) closedPorts() (advice []string) {
	if !f.OwnPorts || !strings.Contains(strings.ToLower(f.Output), "refused") {
		return nil
	}
	for _, port := range distinct(refusedPort, f.Output) {
		const format = "Commands do not reach port %s of this machine. Start a server for them with " +
			"--service %[1]s=COMMAND, or open yours to them with --local-port %[1]s."
		advice = append(advice, fmt.Sprintf(format, port))
	}
	return advice
}
