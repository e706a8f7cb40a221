// Command tools builds, checks, packs and installs the Clawcrew plugins.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/clawcrew/clawcrew/tools/internal/gen"
	"github.com/clawcrew/clawcrew/tools/internal/pack"
	"github.com/clawcrew/clawcrew/tools/internal/toolchain"
	"github.com/clawcrew/clawcrew/tools/internal/workspace"
)

type commands struct {
	Pack  packCommand  `cmd:"" help:"Build the packages."`
	Gen   genCommand   `cmd:"" help:"Write the manifests and config tables from the Go declarations."`
	Fetch fetchCommand `cmd:"" help:"Fetch a program into the cache, and print where it is."`
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	command := kong.Parse(&commands{}, kong.Name("go run ./tools"), kong.ShortUsageOnError(), kong.BindTo(ctx, (*context.Context)(nil)))
	command.FatalIfErrorf(command.Run())
}

type modules struct {
	Modules []string `arg:"" optional:"" name:"module" help:"headcrab, spawnagent or fleetmind. All, if none is named."`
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
		if platforms, err = pack.ParsePlatforms(c.Platform); err != nil {
			return err
		}
	}
	archives, err := pack.Dist(ctx, plugins, platforms, c.Out)
	for _, archive := range archives {
		fmt.Println(archive)
	}
	return err
}

type genCommand struct{ modules }

func (c genCommand) Run(ctx context.Context) error {
	plugins, err := workspace.Plugins(c.Modules...)
	for _, plugin := range plugins {
		changed, err := gen.Write(ctx, plugin)
		if err != nil {
			return err
		}
		for _, path := range changed {
			fmt.Println("wrote", path)
		}
	}
	return err
}

type fetchCommand struct {
	Program string `arg:"" enum:"node,host,moto,linters,chromium" help:"One of: ${enum}."`
}

func (c fetchCommand) Run(ctx context.Context) error {
	path, err := map[string]func(context.Context) (string, error){
		"node": toolchain.Node, "host": toolchain.Host, "moto": toolchain.Moto,
		"linters": toolchain.Linters, "chromium": toolchain.Chromium,
	}[c.Program](ctx)
	if err == nil {
		fmt.Println(path)
	}
	return err
}
