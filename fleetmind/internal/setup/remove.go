package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/inbox"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
)

// removal is what takes setup's work away.
type removal struct {
	patch  object
	lines  []string
	agents []string
	// bindings are the places of those that go, the last first.
	bindings []int
	projects map[string]*project.Project
}

func (p *planner) remove(ctx context.Context) error {
	r, err := p.planRemoval()
	if err != nil {
		return err
	} else if len(r.lines) == 0 && len(r.projects) == 0 {
		fmt.Fprintln(p.out, "Nothing here is known to come from setup. Nothing was changed.")
		return nil
	}
	fmt.Fprintf(p.out, "This will take away (… is %s):\n  %s\n", pluginEntry, strings.Join(r.lines, "\n  "))
	fmt.Fprintln(
		p.out,
		"The ledger stays. Work that has not landed is put on its task's branch, and each such branch stays.",
	)
	if err := p.confirm(ctx); err != nil {
		return err
	}
	l, _ := p.have.Open(filepath.Dir(string(p.dir)), slog.New(slog.DiscardHandler))
	defer l.Close()
	if !p.dir.Paused() {
		if _, err := p.dir.SetPaused(task.Service(), true); err != nil {
			return err
		}
		defer p.dir.SetPaused(task.Service(), false) //nolint:errcheck // Doctor tells of a pause that stays.
	}
	// The config goes last. So a run that fails on the way can be made again, and finds the same.
	if err = p.awaitRest(ctx, l, r); err == nil {
		err = p.clearFolders(ctx, l, r)
	}
	if err != nil {
		return fmt.Errorf("%w\nThe config is as it was; mend that, and run this again", err)
	}
	if err := p.apply(ctx, r); err != nil {
		return err
	}
	fmt.Fprintln(p.out, "The team is gone. To remove the plugin too: `openclaw plugins uninstall "+pluginID+"`.")
	return p.dir.NoteSettings([]local.Setting{})
}

func (p *planner) planRemoval() (r removal, err error) {
	noted, err := p.noted()
	before, after := p.settings(), p.settings()
	for _, s := range slices.Backward(noted) {
		if isAgent(s.Keys) {
			if id := s.Keys[2]; p.gateway.Has(id) && !slices.Contains(r.agents, id) {
				r.agents = append(r.agents, id)
			}
		}
		takeBack(after, s)
	}
	slices.Sort(r.agents)
	for _, id := range r.agents { // The host has a command for these, which also clears their files away.
		r.lines = append(r.lines, "the agent "+id+", whose workspace and sessions OpenClaw moves to the trash")
		entries, _ := lookUp(before, []string{"agents", "entries"})
		delete(entries.(object), id)
	}
	kept, _ := after["bindings"].([]any)
	for i, b := range slices.Backward(p.gateway.Routes) {
		// Among several agents, a chat with no binding could not answer.
		if len(p.gateway.AgentIDs())-len(r.agents) == 1 &&
			!slices.ContainsFunc(kept, func(other any) bool { return reflect.DeepEqual(other, plain[any](b)) }) {
			r.bindings, r.lines = append(
				r.bindings,
				i,
			), append(
				r.lines,
				fmt.Sprintf("bindings[%d], which is %s", i, text.JSON(b, "")),
			)
		}
	}
	delete(before, "bindings")
	r.patch = difference(before, after, "", func(path string, value any) {
		if path = strings.Replace(path, pluginEntry+".", "…", 1); value != nil {
			path += ", which goes back to " + string(text.JSON(value, ""))
		}
		r.lines = append(r.lines, path)
	})
	r.projects = p.have.Repositories(p.dir)
	maps.DeleteFunc(r.projects, func(name string, _ *project.Project) bool {
		stays, _ := lookUp(after, keysOf(at(ConfigPath+".projects", name)))
		return stays != nil
	})
	for _, name := range slices.Sorted(maps.Keys(r.projects)) {
		r.lines = append(
			r.lines,
			fmt.Sprintf("the tasks' folders, the store and the caches of project %s, in %s", name, p.dir),
		)
	}
	return r, err
}

// awaitRest waits until the paused gateway has nothing running in the projects that go.
func (p *planner) awaitRest(ctx context.Context, l *ledger.Ledger, r removal) error {
	for began := time.Now(); inbox.Sleep(ctx, 200*time.Millisecond); {
		open, err := l.List(ctx, ledger.Query{})
		gateway, _ := p.dir.Running() // One that has left no word is not running.
		i := slices.IndexFunc(open, func(t task.Task) bool {
			return r.projects[t.Project] != nil && t.Folder != nil && t.State.Claim != nil && t.State.Claim.Running()
		})
		if err != nil || i < 0 || !gateway.Alive() {
			return err
		} else if time.Since(began) > time.Minute {
			return fmt.Errorf("task %s %s; let it end, or stop the gateway", open[i].ID, open[i].Stage().Predicate())
		}
	}
	return ctx.Err()
}

// clearFolders saves the work in each folder to its task's branch, and only then removes it.
func (p *planner) clearFolders(ctx context.Context, l *ledger.Ledger, r removal) error {
	entries, _ := os.ReadDir(p.dir.Path("work")) // There is none before the first task.
	for _, entry := range entries {
		t, err := l.Get(ctx, entry.Name())
		project := r.projects[t.Project]
		if err != nil && !ledger.Final(err) {
			return err
		} else if project == nil {
			continue
		}
		saved, err := project.ForPlanBranch(t.Branch).Repo.SaveWork(ctx, &t)
		if err != nil {
			return fmt.Errorf("the work of task %s could not be saved: %w", t.ID, err)
		}
		if saved.Branch != "" {
			fmt.Fprintf(p.out, "The work of task %s is on the branch %s.\n", t.Titled(), saved.Branch)
		}
		if len(saved.OnlyInFolder) > 0 {
			fmt.Fprintf(
				p.out,
				"%s is kept, since it has the only copy of %s.\n",
				project.Repo.KeptFolder(t.ID),
				text.Line(text.Some(saved.OnlyInFolder, len(saved.OnlyInFolder), 5), 500),
			)
		}
		if err := project.Repo.RemoveFolder(ctx, t.ID, len(saved.OnlyInFolder) > 0); err != nil {
			return err
		}
	}
	return nil
}

func (p *planner) apply(ctx context.Context, r removal) (err error) {
	fmt.Fprintln(p.out, "Writing the config.")
	if len(r.patch) > 0 {
		err = p.gateway.run(ctx, p.out, escaped(text.JSON(r.patch, "")), "config", "patch", "--stdin")
	}
	if err != nil {
		return err
	}
	for _, i := range r.bindings {
		err = cmp.Or(err, p.gateway.run(ctx, io.Discard, "", "config", "unset", fmt.Sprintf("bindings[%d]", i)))
	}
	for _, id := range r.agents {
		fmt.Fprintf(p.out, "Deleting the agent %s.\n", id)
		err = errors.Join(err, p.gateway.run(ctx, io.Discard, "", "agents", "delete", id, "--force"))
	}
	for _, project := range r.projects {
		err = errors.Join(err, project.Repo.Store().Remove())
	}
	for _, folder := range []string{"work", "stores", "caches", "checks", "cells"} {
		_ = os.Remove(p.dir.Path(folder)) // One that another project uses stays.
	}
	return err
}
