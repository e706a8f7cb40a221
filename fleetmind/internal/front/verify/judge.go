package verify

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/propose"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
	"github.com/clawcrew/clawcrew/fleetmind/internal/setup"
	"github.com/clawcrew/clawcrew/tools/bridge"
	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
	"github.com/clawcrew/clawcrew/tools/verify/judge"
)

const (
	// changeID names the change in the store. A desk has only one at a time.
	changeID   = "verify"
	maxMutants = 100
)

// judge finds the change, and has it proved.
func (c *Command) judge(ctx context.Context, host *bridge.Setup, show progress) (*report, error) {
	settings, err := c.settings(setup.TerminalPath(host))
	if err != nil {
		return nil, err
	}
	repo, err := gitstore.Locate(ctx, c.Repo)
	if err != nil {
		return nil, err
	}
	span, err := repo.ResolveRange(ctx, c.Range)
	if err != nil {
		return nil, err
	}
	d, err := takeDesk(repo)
	if err != nil {
		return nil, err
	}
	defer d.leave(ctx)

	show("Reading the change", headName(span))
	change, err := d.store.Take(ctx, changeID, span)
	if err != nil {
		return nil, err
	}
	request := judge.Request{
		Change: judge.Change{
			ID:           changeID,
			Subject:      "The change to verify",
			Base:         change.Base,
			Commit:       change.Commit,
			InSubmodules: change.InSubmodules,
		},
		Branch:    branchOf(ctx, repo, span.Base),
		Tip:       span.Base.Commit,
		NeedsTest: c.NeedsTest,
	}
	if err := fillFromBase(ctx, &settings, d, request); err != nil {
		return nil, err
	}

	state := local.In(host.StateDir) // No check may read the folder of a gateway.
	j := c.newJudge(settings, state, repo, d)
	j.Progress = func(purpose judge.Purpose, command string) { show(string(purpose), command) }
	defer j.Activity.Wait()
	result, err := j.Prove(ctx, request)
	if err != nil {
		return nil, err
	}
	return &report{
		span:        span,
		proof:       forReader(result, change.InSubmodules, span),
		policy:      j.Policy,
		choseSetup:  c.Setup == nil,
		choseChecks: c.Checks == nil,
	}, nil
}

// settings returns the flags as a project's config, so that they mean just what they mean to a team.
func (c *Command) settings(path string) (config.Project, error) {
	settings := config.Project{
		Setup:  setup.CommandsOr(c.Setup, nil),
		Checks: setup.CommandsOr(c.Checks, nil),
		Path:   path,
	}
	if c.Checks != nil && len(settings.Checks) == 0 {
		return settings, errors.New("--check needs a command")
	}
	if c.Mutants != nil && (*c.Mutants < 0 || *c.Mutants > maxMutants) {
		return settings, fmt.Errorf("--mutants takes a number from 0 to %d", maxMutants)
	}
	if err := c.AddTo(&settings); err != nil {
		return settings, err
	}
	return settings, settings.Check()
}

// branchOf returns the name that the base has in a clean copy, and in the judge's words.
func branchOf(ctx context.Context, repo gitstore.Location, base gitstore.Revision) gitstore.Branch {
	if branch := repo.BranchOf(ctx, base); branch != "" {
		return branch
	}
	return gitstore.Branch(proof.Short(string(base.Commit)))
}

// fillFromBase sets what the flags leave open. It reads the base's files, so a change has no say in how it is judged.
func fillFromBase(ctx context.Context, settings *config.Project, d *desk, r judge.Request) error {
	if err := d.store.Copy(ctx, r.Tip, r.Branch, r.Tip, d.baseCopy()); err != nil {
		return err
	}
	files := propose.Source{FS: os.DirFS(d.baseCopy())}
	if err := setup.FillFromFiles(settings, files); err != nil {
		return fmt.Errorf("read the files of %s: %w", r.Branch, err)
	}
	if len(settings.Checks) == 0 {
		return fmt.Errorf("found no tests to run in the files of %s; name the command with --check", r.Branch)
	}
	scripts := files.ScriptsIn(slices.Concat(settings.Setup, settings.Checks)...)
	settings.Protect = propose.Union(settings.Protect, scripts...)
	return nil
}

func (c *Command) newJudge(settings config.Project, state local.Dir, repo gitstore.Location, d *desk) *judge.Judge {
	opened := settings.Open(changeID, state)
	j := &judge.Judge{
		Store:    d.store,
		Home:     d.store.Home,
		Checkout: repo.Dir,
		Policy:   opened.Policy,
		Access:   opened.Access,
		Activity: &judge.Activity{},
	}
	j.Access.Private = append(j.Access.Private, d.root)
	if repo.MainCheckout() != repo.Dir {
		j.Access.Private = append(j.Access.Private, repo.MainCheckout())
	}
	if c.Mutants != nil {
		j.Policy.Mutants = *c.Mutants
	}
	return j
}
