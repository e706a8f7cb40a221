package check

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/tools/internal/toolchain"
	"github.com/clawcrew/clawcrew/tools/internal/workspace"
)

// noMetadata keeps the AWS SDK from looking for a cloud machine's credentials.
const noMetadata = "AWS_EC2_METADATA_DISABLED=true"

// nodeTests runs the tests in each plugin's test folder, which packing leaves out.
func (r *run) nodeTests(ctx context.Context) error {
	var files []string
	for _, plugin := range r.plugins {
		found, err := filepath.Glob(filepath.Join(plugin.Dir, "test", "*.test.js"))
		if err != nil {
			return fmt.Errorf("list the JavaScript tests of %s: %w", plugin.Module, err)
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
	args := append([]string{"--test", "--test-reporter=dot"}, files...)
	return r.stream(ctx, []string{noMetadata}, filepath.Join(node, "node"), args...)
}

// faultRun kills processes by the clock. Beside other tests, they would be killed before they got anything done.
const faultRun = "/fleetmind/testbed/faultrun"

func (r *run) unitTests(ctx context.Context) error {
	// The pattern ./tools/... would take in the gateway's tests. The night run's own tests need no gateway.
	args := []string{"list", "./tools", "./tools/internal/...", "./tools/e2e/" + nightRun}
	for _, module := range r.modules() {
		if module != "tools" {
			args = append(args, "./"+module+"/...")
		}
	}
	listed, err := workspace.Output(workspace.Command(ctx, r.root, nil, "go", args...))
	if err != nil {
		return err
	}
	isFaultRun := func(path string) bool { return strings.HasSuffix(path, faultRun) }
	return r.goTest(ctx, slices.DeleteFunc(strings.Fields(listed), isFaultRun))
}

// packagesThatRunGit returns the packages under check that run the user's git.
func (r *run) packagesThatRunGit() []string {
	var packages []string
	if r.checksFleetMind() {
		packages = append(packages, "./tools/verify/gitstore")
	}
	if slices.Contains(r.modules(), "spawnagent") {
		packages = append(packages, "./spawnagent/internal/gitread")
	}
	return packages
}

// newGitTests runs those packages' tests once more, on a recent git. The unit step has run them on the machine's own.
func (r *run) newGitTests(ctx context.Context) error {
	packages := r.packagesThatRunGit()
	if packages == nil {
		return nil
	}
	if _, err := toolchain.GitTools(ctx); err != nil {
		return err
	}
	git, err := toolchain.NewGit(ctx)
	if err != nil {
		return err
	}
	args, env := r.testCommand()
	return r.stream(ctx, append(env, toolchain.PathWith(git)), "go", append(args, packages...)...)
}

func (r *run) faultTests(ctx context.Context) error {
	if !r.checksFleetMind() {
		return nil
	}
	return r.goTest(ctx, []string{"." + faultRun})
}

func (r *run) gatewayTests(ctx context.Context) error {
	suites, err := r.suites()
	if err != nil {
		return err
	}
	var packages []string
	for _, suite := range suites {
		packages = append(packages, "./tools/e2e/"+suite)
	}
	return r.goTest(ctx, packages)
}

// suites returns the folders of tools/e2e that the run includes.
func (r *run) suites() ([]string, error) {
	if r.Suites != nil {
		return r.Suites, nil
	}
	if r.Modules == nil {
		return allSuites(r.root)
	}
	suites := append([]string{"bridge", "packages"}, r.Modules...)
	if r.checksFleetMind() {
		suites = append(suites, "runtimes")
	}
	return suites, nil
}

// nightRun is the folder of tools/e2e that starts a gateway only in its benchmark.
const nightRun = "night"

// allSuites returns the folders of tools/e2e whose tests need the host.
func allSuites(root string) ([]string, error) {
	files, err := filepath.Glob(filepath.Join(root, "tools", "e2e", "*", "*_test.go"))
	if err != nil {
		return nil, fmt.Errorf("list the gateway's tests: %w", err)
	}
	// The longest start first, so that none is left to run alone at the end.
	suites := []string{"demo", "fleetmind", "runtimes", "spawnagent", "packages"}
	for _, file := range files {
		suite := filepath.Base(filepath.Dir(file))
		if suite != nightRun && !slices.Contains(suites, suite) {
			suites = append(suites, suite)
		}
	}
	return suites, nil
}

// testCommand returns the arguments and the variables with which Go runs the tests.
func (r *run) testCommand() (args, env []string) {
	args = []string{"test", "-vet=off", "-timeout=45m"}
	env = []string{noMetadata}
	if r.Quick {
		// The race detector makes SQLite, which is Go here, many times slower. With the settings of every other
		// build, the tests also share their compiled packages with the linter and with the binaries that they pack.
		env = append(env, workspace.BuildEnv()...)
	} else {
		// Some tests build and run programs that Go's cache of results knows nothing of, hence -count.
		args = append(args, "-race", "-count=1", "-trimpath", "-gcflags=all=-dwarf=false")
		env = append(env, "GORACE=atexit_sleep_ms=0") // Otherwise each program waits a second as it exits.
	}
	if r.Conformance != "" {
		args = append(args, "-tags=conformance")
		env = append(env, "CLAWCREW_CONFORMANCE="+r.Conformance)
	}
	return args, env
}

func (r *run) goTest(ctx context.Context, packages []string) error {
	args, env := r.testCommand()
	if r.checksFleetMind() {
		path, err := fleetMindPath(ctx)
		if err != nil {
			return err
		}
		env = append(env, path)
	}
	return r.stream(ctx, env, "go", append(args, packages...)...)
}

// fleetMindPath fetches the programs that FleetMind's tests run, and returns a PATH setting that has them.
func fleetMindPath(ctx context.Context) (string, error) {
	if _, err := toolchain.Chromium(ctx); err != nil {
		return "", err
	}
	if _, err := toolchain.GitTools(ctx); err != nil {
		return "", err
	}
	builders, err := toolchain.Builders(ctx)
	if err != nil {
		return "", err
	}
	moto, err := toolchain.Moto(ctx)
	if err != nil {
		return "", err
	}
	gitea, err := toolchain.Gitea(ctx)
	if err != nil {
		return "", err
	}
	typescript, err := toolchain.JSLinters(ctx)
	if err != nil {
		return "", err
	}
	return toolchain.PathWith(append(builders, moto, gitea, filepath.Join(typescript, ".bin"))...), nil
}
