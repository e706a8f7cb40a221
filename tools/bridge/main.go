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

// ExitStatus is like ErrReported, with a status of the command's choice.
type ExitStatus int

func (s ExitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// Refuser is a top-level command for which status 1 has a meaning of its own, and so cannot stand for bad arguments.
type Refuser interface {
	// Refuse reports a problem that has kept the command from starting, and returns an ExitStatus.
	Refuse(args []string, problem error, console *Console) error
}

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
	if status, ok := errors.AsType[ExitStatus](err); ok {
		return int(status)
	}
	if !errors.Is(err, ErrReported) {
		fmt.Fprintf(console.Err, "%s: %v\n", p.Binary, err)
	}
	return 1
}

func (p Plugin[S]) runCommand(ctx context.Context, args []string, console *Console) error {
	setup, setupErr := commandSetup()
	name := p.Binary
	if setupErr == nil && setup.HostConfig != nil {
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
	if setupErr != nil {
		return refuse(parser, args, setupErr, console)
	}
	setup.Args = args
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	if helped {
		return nil
	}
	if err != nil {
		return refuse(parser, args, fmt.Errorf("%w; see `%s --help`", err, name), console)
	}
	return command.Run()
}

// refuse hands a problem to the command that some arguments name, if that is a Refuser. Otherwise it returns it.
// The parser cannot say which command that is, since it stops at the first bad argument.
func refuse(parser *kong.Kong, args []string, problem error, console *Console) error {
	commands := map[string]any{}
	for _, node := range parser.Model.Children {
		commands[node.Name] = node.Target.Addr().Interface()
	}
	first := slices.IndexFunc(args, func(arg string) bool { return commands[arg] != nil })
	if first < 0 {
		return problem
	}
	if refuser, ok := commands[args[first]].(Refuser); ok {
		return refuser.Refuse(args, problem, console)
	}
	return problem
}
