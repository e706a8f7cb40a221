// Package check runs every lint and test.
package check

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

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
	// Conformance is the absolute path of recorded wire formats and published
	// presets, and adds the tests that read them.
	Conformance string
}

type run struct {
	Options
	out     io.Writer
	root    string
	plugins []workspace.Plugin
}

type step struct {
	name string
	do   func(*run, context.Context) error
}

var steps = []step{
	{"modules", (*run).checkModules},
	{"generated", (*run).checkGenerated},
	{"lint-go", (*run).lintGo},
	{"lint-js", (*run).lintJS},
	{"lint-workflows", (*run).lintWorkflows},
	{"unit-js", (*run).nodeTests},
	{"unit", (*run).unitTests},
	{"faults", (*run).faultTests},
	{"e2e", (*run).gatewayTests},
}

// Run runs the steps, all of them even after one has failed.
func Run(ctx context.Context, out io.Writer, options Options) error {
	r := &run{Options: options, out: out}
	chosen, err := choose(options.Only)
	if err != nil {
		return err
	}
	if r.plugins, err = workspace.Plugins(options.Modules...); err != nil {
		return err
	}
	if r.root, err = workspace.Root(); err != nil {
		return err
	}
	// Each step fetches what it needs. Starting now lets downloads overlap compiling.
	var fetches errgroup.Group
	defer func() { _ = fetches.Wait() }() // The step that needs a program reports its failure.
	if options.Only == nil {
		for _, fetch := range r.programs() {
			fetches.Go(func() error { _, err := fetch(ctx); return err })
		}
	}
	var failed []string
	for _, step := range chosen {
		fmt.Fprintln(out, "==", step.name)
		began, verdict := time.Now(), "passed"
		if err := step.do(r, ctx); err != nil {
			fmt.Fprintln(out, err)
			failed, verdict = append(failed, step.name), "FAILED"
		}
		fmt.Fprintf(out, "== %s %s in %s\n", step.name, verdict, time.Since(began).Round(time.Second))
	}
	if failed != nil {
		return fmt.Errorf("failed: %v", failed)
	}
	return nil
}

func choose(only []string) (chosen []step, err error) {
	var names []string
	for _, step := range steps {
		names = append(names, step.name)
		if only == nil || slices.Contains(only, step.name) {
			chosen = append(chosen, step)
		}
	}
	for _, name := range only {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("no step is named %q; the steps are %v", name, names)
		}
	}
	return chosen, nil
}

// modules are the folders of the Go modules under check.
func (r *run) modules() []string {
	modules := slices.Clone(workspace.Shared)
	for _, plugin := range r.plugins {
		modules = append(modules, plugin.Module)
	}
	return modules
}

// programs fetch what a whole run needs.
func (r *run) programs() []func(context.Context) (string, error) {
	programs := []func(context.Context) (string, error){toolchain.Host, toolchain.Linters, toolchain.JSLinters}
	if slices.Contains(r.modules(), "fleetmind") {
		programs = append(
			programs,
			toolchain.HostWithRuntimes,
			toolchain.Moto,
			toolchain.Gitea,
			toolchain.Chromium,
			toolchain.GitTools,
			func(ctx context.Context) (string, error) { _, err := toolchain.Builders(ctx); return "", err },
		)
	}
	return programs
}

// rareGC lets the compiler and the linter collect garbage less often, which saves much of a cold run.
const rareGC = "GOGC=400"

// stream runs a program at the root, and shows what it prints.
func (r *run) stream(ctx context.Context, env []string, name string, args ...string) error {
	cmd := workspace.Command(ctx, r.root, append(env, rareGC), name, args...)
	cmd.Stdout, cmd.Stderr = r.out, r.out
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", filepath.Base(name), err)
	}
	return nil
}

func (r *run) checkGenerated(ctx context.Context) (err error) {
	for _, plugin := range r.plugins {
		err = errors.Join(err, gen.Check(ctx, plugin))
	}
	return err
}

// nodeTests runs the tests in each plugin's test folder, which packing leaves out.
func (r *run) nodeTests(ctx context.Context) error {
	var files []string
	for _, plugin := range r.plugins {
		found, err := filepath.Glob(filepath.Join(plugin.Dir, "test", "*.test.js"))
		if err != nil {
			return err
		}
		files = append(files, found...)
	}
	if files == nil {
		return nil // Given no file, Node would search the whole repository.
	}
	node, err := toolchain.Node(ctx)
	if err != nil {
		return err
	}
	return r.stream(
		ctx,
		[]string{"AWS_EC2_METADATA_DISABLED=true"},
		filepath.Join(node, "node"),
		append([]string{"--test", "--test-reporter=dot"}, files...)...)
}

// faultRun kills processes by the clock. Beside other tests, they would be killed before they got anything done.
const faultRun = "/fleetmind/testbed/faultrun"

func (r *run) unitTests(ctx context.Context) error {
	list := []string{"list", "./tools", "./tools/internal/..."}
	for _, module := range r.modules() {
		if module != "tools" {
			list = append(list, "./"+module+"/...")
		}
	}
	listed, err := workspace.Output(workspace.Command(ctx, r.root, nil, "go", list...))
	if err != nil {
		return err
	}
	return r.test(
		ctx,
		slices.DeleteFunc(strings.Fields(listed), func(path string) bool { return strings.HasSuffix(path, faultRun) }),
	)
}

func (r *run) faultTests(ctx context.Context) error {
	if !slices.Contains(r.modules(), "fleetmind") {
		return nil
	}
	return r.test(ctx, []string{"." + faultRun})
}

func (r *run) gatewayTests(ctx context.Context) error {
	if r.Modules == nil {
		// The longest start first, so that none is left to run alone at the end.
		return r.test(
			ctx,
			[]string{
				"./tools/e2e/demo",
				"./tools/e2e/fleetmind",
				"./tools/e2e/runtimes",
				"./tools/e2e/spawnagent",
				"./tools/e2e/...",
			},
		)
	}
	packages := []string{"./tools/e2e/bridge"}
	for _, module := range r.Modules {
		if packages = append(packages, "./tools/e2e/"+module); module == "fleetmind" {
			packages = append(packages, "./tools/e2e/runtimes")
		}
	}
	return r.test(ctx, packages)
}

func (r *run) test(ctx context.Context, packages []string) error {
	// Tests build and run programs that the test cache knows nothing of, hence -count.
	args := []string{"test", "-race", "-trimpath", "-vet=off", "-count=1", "-timeout=45m", "-gcflags=all=-dwarf=false"}
	env := []string{
		"AWS_EC2_METADATA_DISABLED=true",
		"GORACE=atexit_sleep_ms=0",
	} // Otherwise each program waits a second as it exits.
	if r.Conformance != "" {
		args, env = append(args, "-tags=conformance"), append(env, "CLAWCREW_CONFORMANCE="+r.Conformance)
	}
	if slices.Contains(r.modules(), "fleetmind") {
		moto, motoErr := toolchain.Moto(ctx)
		gitea, giteaErr := toolchain.Gitea(ctx)
		_, browserErr := toolchain.Chromium(ctx)
		_, gitErr := toolchain.GitTools(ctx)
		builders, buildersErr := toolchain.Builders(ctx)
		if err := errors.Join(motoErr, giteaErr, browserErr, gitErr, buildersErr); err != nil {
			return err
		}
		env = append(env, toolchain.PathWith(append(builders, moto, gitea)...))
	}
	return r.stream(ctx, env, "go", append(args, packages...)...)
}
