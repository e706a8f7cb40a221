package gitstore

import (
	"context"
	"os"
	"regexp"
	"slices"
	"strings"
)

// A person's config can name programs for git to run. They would run unconfined on a worker's files, so this file
// turns them off. Those that have one fixed key are in quietConfig, and diffs have options against theirs.

// noHooks turns off the hooks in files. From git 2.55 it also turns off those in config, for the events that our
// commands fire. Git 2.54 has hooks in config too, and turns them off only by name, which programsOff does.
var noHooks = []string{
	"core.hooksPath=" + os.DevNull,
	"hook.reference-transaction.enabled=false",
	"hook.post-index-change.enabled=false",
	"hook.pre-push.enabled=false",
}

// plainUploadPack serves a fetch from a folder. That git gets none of our config from its environment,
// and its hook cannot be unset, so the hook becomes env, which only runs its arguments.
const plainUploadPack = "--upload-pack=git -c uploadpack.packObjectsHook=env upload-pack"

// inertVerbs are the commands that run neither a hook nor a filter, as we use them. They are spared a look at the config.
var inertVerbs = []string{
	"cat-file", "check-attr", "commit-tree", "config", "count-objects", "diff-tree", "for-each-ref", "grep", "log",
	"ls-files", "ls-remote", "ls-tree", "merge-base", "rev-list", "rev-parse", "version", "worktree",
}

var (
	hookKey   = regexp.MustCompile(`^(hook\..*)\.event$`)
	filterKey = regexp.MustCompile(`^(filter\..*)\.(clean|smudge|process|required)$`)
)

// programsOff returns the settings that turn off each hook and each filter in the command's config, except LFS.
func (c command) programsOff(ctx context.Context, verb string) ([]setting, error) {
	if c.isolated || slices.Contains(inertVerbs, verb) {
		return nil, nil
	}
	reader := c.withInput("")
	reader.output = nil
	all, err := reader.readConfig(ctx)
	if err != nil {
		return nil, err
	}
	var off []setting
	for _, hook := range all.sections(hookKey) {
		off = append(off, setting{key: hook + ".enabled", value: "false"})
	}
	if c.keepFilters {
		return off, nil
	}
	for _, filter := range all.sections(filterKey) {
		if filter == "filter.lfs" {
			continue
		}
		for _, name := range []string{"clean", "smudge", "process", "required"} {
			off = append(off, setting{key: filter + "." + name}) // An empty value is no program, and false.
		}
	}
	return off, nil
}

// hooksInConfig describes each hook that is set in config, and is not turned off there.
func (r Repository) hooksInConfig(ctx context.Context) []string {
	git := r.git()
	all, _ := git.readConfig(ctx) // Usable says what is wrong.
	var hooks []string
	for _, hook := range all.sections(hookKey) {
		var events []string
		for _, event := range all[hook+".event"] {
			events = append(events, event)
			if event == "" { // It takes back the events before it.
				events = nil
			}
		}
		enabled, _ := git.run(ctx, "config", "--type=bool", hook+".enabled") // It fails if the key is not set.
		if len(events) > 0 && enabled != "false" {
			hooks = append(hooks, hook+" ("+strings.Join(events, ", ")+"): "+all.get(hook+".command"))
		}
	}
	return hooks
}
