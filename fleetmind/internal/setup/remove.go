package setup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/inbox"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
	"github.com/clawcrew/clawcrew/fleetmind/internal/wiring"
)

// removal is what takes setup's work away.
type removal struct {
	// patch undoes the settings, in the form that `openclaw config patch` takes.
	patch object
	// agents and bindings are removed by commands of their own. A binding is named by its place, the last first.
	agents   []string
	bindings []int
	// projects lose their folders and their stores.
	projects map[string]*project.Project
	// lines tell the person of all that.
	lines []string
}

// remove lists what setup has added, asks, and takes it away.
func (p *planner) remove(ctx context.Context) error {
	r, err := p.planRemoval()
	if err != nil {
		return err
	}
	if len(r.lines) == 0 {
		fmt.Fprintln(p.out, "Nothing here is known to come from setup. Nothing was changed.")
		return nil
	}
	fmt.Fprintf(p.out, "This will take away (… is %s):\n  %s\n", pluginEntry, strings.Join(r.lines, "\n  "))
	const kept = "The ledger stays. Work that has not landed is put on its task's branch, and each such branch stays."
	fmt.Fprintln(p.out, kept)
	if err := p.confirm(ctx); err != nil {
		return err
	}
	if !p.dir.Paused() {
		if _, err := p.dir.SetPaused(task.Service(), true); err != nil {
			return fmt.Errorf("pause the gateway: %w", err)
		}
		defer p.dir.SetPaused(task.Service(), false) //nolint:errcheck // Doctor tells of a pause that stays.
	}
	// The config goes last. So a run that fails on the way can be made again, and finds the same.
	if err := p.putWorkAway(ctx, r); err != nil {
		return fmt.Errorf("%w\nThe config is as it was; mend that, and run this again", err)
	}
	if err := p.apply(ctx, r); err != nil {
		return err
	}
	fmt.Fprintln(p.out, "The team is gone. To remove the plugin too: `openclaw plugins uninstall "+pluginID+"`.")
	return p.dir.NoteSettings([]local.Setting{})
}

// planRemoval undoes the notes on a copy of the config, and compares that with the config as it is.
func (p *planner) planRemoval() (removal, error) {
	notes, err := p.noted()
	if err != nil {
		return removal{}, err
	}
	after := p.settings()
	for _, note := range slices.Backward(notes) {
		takeBack(after, note)
	}
	r := removal{agents: p.madeAgents(notes), projects: p.projectsMissingFrom(after)}
	// Among several agents, a chat with no binding could not answer.
	if len(p.gateway.AgentIDs())-len(r.agents) == 1 {
		r.bindings = p.bindingsMissingFrom(after)
	}

	// The patch leaves out what goes by a command of its own.
	before := p.settings()
	delete(before, "bindings")
	for _, id := range r.agents {
		delete(blockAt(before, []string{"agents", "entries"}), id)
		r.lines = append(r.lines, "the agent "+id+", whose workspace and sessions OpenClaw moves to the trash")
	}
	for _, i := range r.bindings {
		r.lines = append(r.lines, fmt.Sprintf("bindings[%d], which is %s", i, text.JSON(p.gateway.Routes[i], "")))
	}
	patch, lines := undoing(before, after)
	r.patch = patch
	r.lines = append(r.lines, lines...)
	for _, name := range slices.Sorted(maps.Keys(r.projects)) {
		line := fmt.Sprintf("the tasks' folders, the store and the caches of project %s, in %s", name, p.dir)
		r.lines = append(r.lines, line)
	}
	return r, nil
}

// undoing returns the patch that takes settings out of a config, and a line for the person on each.
func undoing(before, after object) (patch object, lines []string) {
	patch = difference(before, after, "", func(path string, value any) {
		line := strings.Replace(path, pluginEntry+".", "…", 1)
		if value != nil {
			line += ", which goes back to " + string(text.JSON(value, ""))
		}
		lines = append(lines, line)
	})
	return patch, lines
}

// madeAgents returns, in order, the agents that setup has made and that are still there.
func (p *planner) madeAgents(notes []local.Setting) []string {
	var agents []string
	for _, note := range notes {
		if isAgent(note.Keys) && p.gateway.Has(note.Keys[2]) {
			agents = append(agents, note.Keys[2])
		}
	}
	slices.Sort(agents)
	return slices.Compact(agents)
}

// bindingsMissingFrom returns the places of the bindings that a config lacks. The last comes first, so that
// removing one does not move the others.
func (p *planner) bindingsMissingFrom(config object) []int {
	kept, _ := config["bindings"].([]any)
	var places []int
	for i, binding := range slices.Backward(p.gateway.Routes) {
		if !containsValue(kept, plain[any](binding)) {
			places = append(places, i)
		}
	}
	return places
}

func (p *planner) projectsMissingFrom(config object) map[string]*project.Project {
	projects := p.have.Repositories(p.dir)
	maps.DeleteFunc(projects, func(name string, _ *project.Project) bool {
		return blockAt(config, keysOf(at(ConfigPath+".projects", name))) != nil
	})
	return projects
}

// putWorkAway waits for the projects' runs to stop, and clears their tasks' folders away.
func (p *planner) putWorkAway(ctx context.Context, r removal) error {
	stateDir := filepath.Dir(string(p.dir))
	l, _ := wiring.Ledger(p.have, stateDir, slog.New(slog.DiscardHandler))
	defer l.Close()
	if err := p.awaitRest(ctx, l, r); err != nil {
		return err
	}
	return p.clearFolders(ctx, l, r)
}

// awaitRest waits until the paused gateway has nothing running in the projects that go.
func (p *planner) awaitRest(ctx context.Context, l *ledger.Ledger, r removal) error {
	isBusy := func(t task.Task) bool {
		isRunning := t.State.Claim != nil && t.State.Claim.Running()
		return isRunning && t.Folder != nil && r.projects[t.Project] != nil
	}
	began := time.Now()
	for inbox.Sleep(ctx, 200*time.Millisecond) {
		open, err := l.List(ctx, ledger.Query{})
		if err != nil {
			return fmt.Errorf("list the open tasks: %w", err)
		}
		gateway, _ := p.dir.Running() // A gateway that has left no word is not running.
		i := slices.IndexFunc(open, isBusy)
		if i < 0 || !gateway.Alive() {
			return nil
		}
		if time.Since(began) > time.Minute {
			return fmt.Errorf("task %s %s; let it end, or stop the gateway", open[i].ID, open[i].Stage().Predicate())
		}
	}
	return ctx.Err()
}

// clearFolders clears away the folder of each task in the projects that go.
func (p *planner) clearFolders(ctx context.Context, l *ledger.Ledger, r removal) error {
	entries, _ := os.ReadDir(p.dir.Path("work")) // There is none before the first task.
	for _, entry := range entries {
		t, err := l.Get(ctx, entry.Name())
		if err != nil && !ledger.Final(err) {
			return fmt.Errorf("read task %s: %w", entry.Name(), err)
		}
		owner := r.projects[t.Project]
		if owner == nil { // It is another project's, or no task's.
			continue
		}
		if err := p.clearFolder(ctx, owner, &t); err != nil {
			return err
		}
	}
	return nil
}

// clearFolder saves the work in a task's folder to the task's branch, and only then removes the folder.
func (p *planner) clearFolder(ctx context.Context, owner *project.Project, t *task.Task) error {
	saved, err := owner.ForPlanBranch(t.Branch).Repo.SaveWork(ctx, t)
	if err != nil {
		return fmt.Errorf("the work of task %s could not be saved: %w", t.ID, err)
	}
	if saved.Branch != "" {
		fmt.Fprintf(p.out, "The work of task %s is on the branch %s.\n", t.Titled(), saved.Branch)
	}
	keep := len(saved.OnlyInFolder) > 0
	if keep {
		files := text.Line(text.Some(saved.OnlyInFolder, len(saved.OnlyInFolder), 5), 500)
		fmt.Fprintf(p.out, "%s is kept, since it has the only copy of %s.\n", owner.Repo.KeptFolder(t.ID), files)
	}
	return owner.Repo.RemoveFolder(ctx, t.ID, keep)
}

// apply has the host change its config, and removes the projects' stores.
func (p *planner) apply(ctx context.Context, r removal) error {
	fmt.Fprintln(p.out, "Writing the config.")
	if len(r.patch) > 0 {
		if err := p.gateway.patch(ctx, r.patch, p.out); err != nil {
			return err
		}
	}
	// No step below needs the one before it, so each is tried whatever has failed. The stores must go in
	// this run, since the config does not name their projects any more.
	var failures []error
	for _, i := range r.bindings {
		err := p.gateway.run(ctx, io.Discard, "", "config", "unset", fmt.Sprintf("bindings[%d]", i))
		failures = append(failures, err)
	}
	for _, id := range r.agents {
		fmt.Fprintf(p.out, "Deleting the agent %s.\n", id)
		err := p.gateway.run(ctx, io.Discard, "", "agents", "delete", id, "--force")
		failures = append(failures, err)
	}
	for _, removed := range r.projects {
		err := removed.Repo.Store().Remove()
		failures = append(failures, err)
	}
	for _, folder := range []string{"work", "stores", "caches", "checks", "cells"} {
		_ = os.Remove(p.dir.Path(folder)) // A folder that another project uses is not empty, and stays.
	}
	return errors.Join(failures...)
}
