// Package check runs every lint and test.
package check

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/clawcrew/clawcrew/tools/internal/gen"
	"github.com/clawcrew/clawcrew/tools/internal/toolchain"
	"github.com/clawcrew/clawcrew/tools/internal/workspace"
)

// Options narrow or widen a run.
type Options struct {
	// Modules limits it to these plugins and what they stand on.
	Modules []string
	// Only limits it to the steps of these names.
	Only []string
	// Suites limits the e2e step to these folders of tools/e2e.
	Suites []string
	// Quick leaves out the slow steps unless Only names them. Its tests run without the race detector, and Go may
	// reuse the result of a package that has not changed.
	Quick bool
	// Conformance is the absolute path of recorded wire formats and published
	// presets, and adds the tests that read them.
	Conformance string
}

// run is one use of the command.
type run struct {
	Options
	out     io.Writer
	root    string
	plugins []workspace.Plugin
}

type step struct {
	name string
	do   func(*run, context.Context) error
	// slow leaves the step out of a quick run.
	slow bool
}

var steps = []step{
	{name: "modules", do: (*run).checkModules, slow: true},
	{name: "generated", do: (*run).checkGenerated},
	{name: "lint-go", do: (*run).lintGo},
	{name: "lint-js", do: (*run).lintJS},
	{name: "lint-workflows", do: (*run).lintWorkflows},
	{name: "unit-js", do: (*run).nodeTests},
	{name: "unit", do: (*run).unitTests},
	{name: "new-git", do: (*run).newGitTests, slow: true},
	{name: "faults", do: (*run).faultTests},
	{name: "e2e", do: (*run).gatewayTests, slow: true},
}

// Run runs the steps, all of them even after one has failed.
func Run(ctx context.Context, out io.Writer, options Options) error {
	chosen, err := chooseSteps(options)
	if err != nil {
		return err
	}
	r, err := newRun(out, options)
	if err != nil {
		return err
	}

	// Each step fetches what it needs. Starting now lets downloads overlap compiling.
	var fetches sync.WaitGroup
	defer fetches.Wait()
	if options.Only == nil {
		for _, fetch := range r.programs() {
			fetches.Go(func() { _, _ = fetch(ctx) }) // The step that needs a program reports its failure.
		}
	}

	var failed []string
	for _, step := range chosen {
		if err := r.runStep(ctx, step); err != nil {
			failed = append(failed, step.name)
		}
	}
	if failed != nil {
		return fmt.Errorf("failed: %v", failed)
	}
	return nil
}

func newRun(out io.Writer, options Options) (*run, error) {
	plugins, err := workspace.Plugins(options.Modules...)
	if err != nil {
		return nil, err
	}
	root, err := workspace.Root()
	if err != nil {
		return nil, err
	}
	suites, err := allSuites(root)
	if err != nil {
		return nil, err
	}
	for _, suite := range options.Suites {
		if !slices.Contains(suites, suite) {
			return nil, fmt.Errorf("no suite is named %q; the suites are %v", suite, suites)
		}
	}
	return &run{Options: options, out: out, root: root, plugins: plugins}, nil
}

func chooseSteps(options Options) ([]step, error) {
	var names []string
	for _, step := range steps {
		names = append(names, step.name)
	}
	for _, name := range options.Only {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("no step is named %q; the steps are %v", name, names)
		}
	}
	return slices.DeleteFunc(slices.Clone(steps), func(s step) bool {
		if options.Only != nil {
			return !slices.Contains(options.Only, s.name)
		}
		return options.Quick && s.slow
	}), nil
}

// runStep runs a step, and prints how it came out.
func (r *run) runStep(ctx context.Context, s step) error {
	fmt.Fprintln(r.out, "==", s.name)
	began := time.Now()
	err := s.do(r, ctx)
	verdict := "passed"
	if err != nil {
		fmt.Fprintln(r.out, err)
		verdict = "FAILED"
	}
	fmt.Fprintf(r.out, "== %s %s in %s\n", s.name, verdict, time.Since(began).Round(time.Second))
	return err
}

// modules returns the folders of the Go modules under check.
func (r *run) modules() []string {
	modules := slices.Clone(workspace.Shared)
	for _, plugin := range r.plugins {
		modules = append(modules, plugin.Libraries...)
		modules = append(modules, plugin.Module)
	}
	return modules
}

// checksFleetMind reports whether the run includes the plugin whose tests need servers, a browser and build tools.
func (r *run) checksFleetMind() bool { return slices.Contains(r.modules(), "fleetmind") }

type fetcher = func(context.Context) (string, error)

// programs returns the functions that fetch what a whole run needs.
func (r *run) programs() []fetcher {
	programs := []fetcher{toolchain.Host, toolchain.Linters, toolchain.JSLinters}
	if !r.Quick && r.packagesThatRunGit() != nil {
		programs = append(programs, toolchain.NewGit)
	}
	if !r.checksFleetMind() {
		return programs
	}
	if !r.Quick {
		programs = append(programs, toolchain.HostWithRuntimes)
	}
	return append(programs, fleetMindPath)
}

// rareGC lets the compiler and the linter collect garbage less often, which saves much of a cold run.
const rareGC = "GOGC=400"

// stream runs a program at the root, and shows what it prints.
func (r *run) stream(ctx context.Context, env []string, name string, args ...string) error {
	cmd := workspace.Command(ctx, r.root, append(env, rareGC), name, args...)
	cmd.Stdout = r.out
	cmd.Stderr = r.out
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", filepath.Base(name), err)
	}
	return nil
}

func (r *run) checkGenerated(ctx context.Context) error {
	var failures []error
	for _, plugin := range r.plugins {
		failures = append(failures, gen.Check(ctx, plugin))
	}
	return errors.Join(failures...)
}
