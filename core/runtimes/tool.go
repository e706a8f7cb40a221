package runtimes

// Tool describes a tool of a runtime's own, so that a guard can keep it to a task's folder.
type Tool struct {
	Kind ToolKind
	// Path names the parameter that holds the file or folder of a Search or a Write.
	Path string
	// Glob names the parameter that holds the pattern of a Search.
	Glob string
	// Escapes names the parameters that would take a Subagent out of the folder.
	Escapes []string
	// Instead tells the model what to use in place of a Refused tool.
	Instead string
}

// ToolKind says what a tool can reach.
type ToolKind int

const (
	// Refused is for a tool that cannot be kept to a folder. It is the zero value, since doubt means no.
	Refused ToolKind = iota
	// Harmless is for a tool that acts on nothing outside the task.
	Harmless
	// Shell runs the line in its "command" parameter.
	Shell
	// Search reads the files below a folder.
	Search
	// Write changes one file.
	Write
	// Subagent starts an agent, whose own calls are judged in turn.
	Subagent
)
