package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/alecthomas/kong"
)

// Console is a command's standard streams.
type Console struct {
	In       io.Reader
	Out, Err io.Writer
}

// ErrReported makes a command exit with status 1 and say no more, for one that
// has already printed what is wrong.
var ErrReported = errors.New("reported")

// Main is the whole of a plugin's main function.
func Main[S any](plugin Plugin[S]) {
	console := &Console{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}
	os.Exit(plugin.Run(context.Background(), os.Args[1:], console))
}

// Run runs the binary with args, and returns its exit status. Besides the
// plugin's commands there are two that are not for people: --serve, for the
// loader, and --declare, which prints the generated files.
func (p Plugin[S]) Run(ctx context.Context, args []string, console *Console) int {
	var err error
	switch {
	case slices.Equal(args, []string{"--serve"}):
		// Ctrl-C reaches the gateway's whole process group. The gateway may
		// still need this process while it winds down, and ends it afterwards.
		signal.Ignore(os.Interrupt)
		err = p.Serve(ctx, console)
	case slices.Equal(args, []string{"--declare"}):
		err = json.NewEncoder(console.Out).Encode(p.generated())
	case slices.Equal(args, []string{"--version"}):
		_, err = fmt.Fprintln(console.Out, p.Version)
	default:
		err = p.runCommand(ctx, args, console)
	}
	if err == nil {
		return 0
	}
	if !errors.Is(err, ErrReported) {
		fmt.Fprintf(console.Err, "%s: %v\n", p.Binary, err)
	}
	return 1
}

func (p Plugin[S]) runCommand(ctx context.Context, args []string, console *Console) error {
	setup, err := commandSetup()
	if err != nil {
		return err
	}
	name := p.Binary
	if setup.HostConfig != nil {
		name = "openclaw " + p.Command
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second signal ends a command that ignored the first.

	description := fmt.Sprintf("%s %s, an OpenClaw plugin. %s\n\n", p.Name, p.Version, p.Description) +
		"The gateway starts this program by itself. These commands are for people."
	// kong would end the process once it has printed the help.
	helped := false
	parser, err := kong.New(
		p.CLI,
		kong.Name(name),
		kong.Description(description),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.Writers(console.Out, console.Err),
		kong.Exit(func(int) { helped = true }),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Bind(setup, console),
	)
	if err != nil {
		return fmt.Errorf("build the command line: %w", err)
	}
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	if helped {
		return nil
	}
	if err != nil {
		return fmt.Errorf("%w; see `%s --help`", err, name)
	}
	return command.Run()
}
