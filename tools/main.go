// Command tools builds, checks, packs and installs the Clawcrew plugins.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/clawcrew/clawcrew/tools/internal/bench"
	"github.com/clawcrew/clawcrew/tools/internal/check"
	"github.com/clawcrew/clawcrew/tools/internal/demo"
	"github.com/clawcrew/clawcrew/tools/internal/gen"
	"github.com/clawcrew/clawcrew/tools/internal/install"
	"github.com/clawcrew/clawcrew/tools/internal/pack"
	"github.com/clawcrew/clawcrew/tools/internal/release"
	"github.com/clawcrew/clawcrew/tools/internal/toolchain"
	"github.com/clawcrew/clawcrew/tools/internal/workspace"
)

type commands struct {
	Demo    demoCommand    `cmd:"" help:"Watch a team build a feature through all three plugins, on a throwaway gateway."`
	Install installCommand `cmd:"" help:"Build plugins and install them into your own OpenClaw."`
	Check   checkCommand   `cmd:"" help:"Run every lint and test."`
	Release releaseCommand `cmd:"" help:"Check the module that a tag names, and pack it for every platform."`
	Publish publishCommand `cmd:"" help:"Publish to npm what release has packed for a tag."`
	Pack    packCommand    `cmd:"" help:"Build the archives, folders, repositories and npm packages."`
	Bench   benchCommand   `cmd:"" help:"Run every benchmark, and set the figures against their targets."`
	Gen     genCommand     `cmd:"" help:"Write the manifests and config tables from the Go declarations."`
	Fetch   fetchCommand   `cmd:"" help:"Fetch a program into the cache, and print where it is."`
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	command := kong.Parse(
		&commands{},
		kong.Name("go run ./tools"),
		kong.ShortUsageOnError(),
		kong.BindTo(ctx, (*context.Context)(nil)),
	)
	command.FatalIfErrorf(command.Run())
}

type modules struct {
	Modules []string `arg:"" optional:"" name:"module" help:"headcrab, spawnagent or fleetmind. All, if none is named."`
}

type demoCommand struct{ demo.Options }

func (c demoCommand) Run(ctx context.Context) error { return demo.Run(ctx, os.Stdout, c.Options) }

type benchCommand struct{}

func (benchCommand) Run(ctx context.Context) error { return bench.Run(ctx, os.Stdout, os.Stderr) }

type installCommand struct {
	modules
	Yes bool `short:"y" help:"Do not ask first."`
}

func (c installCommand) Run(ctx context.Context) error {
	plugins, err := workspace.Plugins(c.Modules...)
	if err != nil {
		return err
	}
	openclaw := func(args ...string) *exec.Cmd { return exec.CommandContext(ctx, "openclaw", args...) }
	return install.Installer{OpenClaw: openclaw, Yes: c.Yes, In: os.Stdin, Out: os.Stdout}.Run(ctx, plugins)
}

type checkCommand struct {
	modules
	Quick       bool     `help:"Run only the linters and the tests that need no gateway, without the race detector."`
	Only        []string `placeholder:"STEP" help:"Run only these of: modules, generated, lint-go, lint-js, lint-workflows, unit-js, unit, new-git, faults, e2e."`
	Suite       []string `placeholder:"NAME" help:"In the e2e step, run only these folders of tools/e2e."`
	Conformance string   `placeholder:"DIR" type:"existingdir" help:"Add the tests that read FleetMind's recorded wire format and published presets from DIR."`
}

func (c checkCommand) Run(ctx context.Context) error {
	return check.Run(ctx, os.Stdout, check.Options{
		Modules:     c.Modules,
		Only:        c.Only,
		Suites:      c.Suite,
		Quick:       c.Quick,
		Conformance: c.Conformance,
	})
}

type releaseCommand struct {
	Tag string `arg:"" help:"<module>/vX.Y.Z"`
	Out string `required:"" placeholder:"DIR" help:"Where the packages go."`
}

func (c releaseCommand) Run(ctx context.Context) error {
	checkModule := func(module string) error {
		return check.Run(ctx, os.Stdout, check.Options{Modules: []string{module}})
	}
	archives, err := release.Build(ctx, c.Tag, c.Out, pack.Released, checkModule)
	printPaths(archives)
	return err
}

type publishCommand struct {
	Tag        string `arg:"" help:"<module>/vX.Y.Z"`
	From       string `required:"" placeholder:"DIR" help:"The folder that release has written."`
	Registry   string `env:"NPM_REGISTRY" placeholder:"URL" help:"Where to publish. Without it, nothing is published."`
	Provenance bool   `default:"true" negatable:"" help:"Have npm attest where each package was built, which it can do only in CI."`
}

func (c publishCommand) Run(ctx context.Context) error {
	publisher := release.Publisher{
		Registry:   c.Registry,
		Token:      os.Getenv("NPM_TOKEN"),
		Provenance: c.Provenance,
		Env:        os.Environ(),
		Out:        os.Stdout,
	}
	return publisher.Release(ctx, c.Tag, c.From, pack.Released)
}

func printPaths(paths []string) {
	for _, path := range paths {
		fmt.Println(path)
	}
}

type packCommand struct {
	modules
	Out      string   `required:"" placeholder:"DIR" help:"Where the packages go."`
	Platform []string `placeholder:"OS/ARCH" help:"Platforms to build for, or \"all\". This machine's, if none is named."`
}

func (c packCommand) Run(ctx context.Context) error {
	plugins, err := workspace.Plugins(c.Modules...)
	if err != nil {
		return err
	}
	platforms := []pack.Platform{pack.Native}
	if c.Platform != nil {
		platforms, err = pack.ParsePlatforms(c.Platform)
		if err != nil {
			return err
		}
	}
	archives, err := pack.Dist(ctx, plugins, platforms, c.Out)
	printPaths(archives)
	return err
}

type genCommand struct{ modules }

func (c genCommand) Run(ctx context.Context) error {
	plugins, err := workspace.Plugins(c.Modules...)
	if err != nil {
		return err
	}
	// A plugin that does not compile holds up no other.
	var failures []error
	for _, plugin := range plugins {
		written, err := gen.Write(ctx, plugin)
		printPaths(written)
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

type fetchCommand struct {
	Program string `arg:"" enum:"node,host,moto,gitea,new-git,linters,js-linters,chromium" help:"One of: ${enum}."`
}

var fetchers = map[string]func(context.Context) (string, error){
	"node":       toolchain.Node,
	"host":       toolchain.Host,
	"moto":       toolchain.Moto,
	"gitea":      toolchain.Gitea,
	"new-git":    toolchain.NewGit,
	"linters":    toolchain.Linters,
	"js-linters": toolchain.JSLinters,
	"chromium":   toolchain.Chromium,
}

func (c fetchCommand) Run(ctx context.Context) error {
	path, err := fetchers[c.Program](ctx)
	if err != nil {
		return err
	}
	fmt.Println(path)
	return nil
}
