package setup

import (
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/text"
)

// asCommand returns the command whose flags give the interview's answers.
func (o *Options) asCommand() string {
	words := slices.Concat(
		[]string{"openclaw", "fleetmind", "setup"},
		valueFlags("repo", o.Repo),
		valueFlags("project", o.Project),
		valueFlags("branch", o.Branch),
		valueFlags("check", o.Checks...),
		valueFlags("approver", o.Approvers...),
		valueFlags("pm", o.PM),
		switchFlag("auto-merge", o.AutoMerge),
		switchFlag("approve-plans", o.ApprovePlans),
	)
	return strings.Join(words, " ")
}

// valueFlags returns a flag for each value that is not empty, as a shell reads it.
func valueFlags(name string, values ...string) (flags []string) {
	for _, value := range values {
		switch {
		case strings.HasPrefix(value, "-"): // As a word of its own, it would be read as a flag.
			flags = append(flags, "--"+name+"="+text.ShellWord(value))
		case value != "":
			flags = append(flags, "--"+name+" "+text.ShellWord(value))
		}
	}
	return flags
}

func switchFlag(name string, value *bool) []string {
	switch {
	case value == nil:
		return nil
	case *value:
		return []string{"--" + name}
	}
	return []string{"--no-" + name}
}
