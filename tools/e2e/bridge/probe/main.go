// Command probe is a plugin that misbehaves on request, for the bridge's tests.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/tools/bridge"
)

type config struct {
	Greeting string `json:"greeting,omitempty" default:"hello"`
	Service  bool   `json:"service,omitempty"`
}

type probe struct {
	*bridge.Host
	config
	release chan struct{}
}

type caller struct {
	SessionKey string `json:"sessionKey"`
}

type params struct {
	Do      string `json:"do" min:"1"`
	Padding string `json:"padding,omitempty"`
}

func (p *probe) tool(ctx context.Context, from caller, in params) (bridge.Result, error) {
	p.Log.Info("doing " + in.Do)
	text := fmt.Sprint(p.Greeting, " from ", os.Getpid())
	switch in.Do {
	case "panic":
		panic("on request")
	case "die":
		os.Exit(3)
	case "hang":
		time.Sleep(time.Hour)
	case "wait":
		select {
		case <-p.release:
		case <-ctx.Done():
			p.Log.Info("the wait was cancelled")
		}
	case "release":
		p.release <- struct{}{}
	case "flood":
		text = strings.Repeat("x", 17<<20)
	case "ask":
		if err := p.Call(ctx, "whose", from.SessionKey, &text); err != nil {
			return bridge.Result{}, err
		}
	}
	return bridge.Result{Text: text}, nil
}

type toolCall struct {
	Params params `json:"params"`
}

// guard lets every call through, so a refusal shows that the fallback spoke.
func (p *probe) guard(_ context.Context, call toolCall, _ struct{}) (*struct{}, error) {
	if call.Params.Do == "throw" {
		return nil, errors.New("thrown on request")
	}
	return nil, nil
}

func (p *probe) serve(ctx context.Context) error {
	var answer string
	if err := p.Call(ctx, "whose", "service", &answer); err != nil {
		return err
	}
	p.Log.Info("the service is running: " + answer)
	<-ctx.Done()
	return nil
}

type greet struct {
	Fail bool
}

func (g greet) Run(setup *bridge.Setup, console *bridge.Console) error {
	settings, err := bridge.DecodeConfig[config](setup)
	fmt.Fprintln(console.Out, settings.Greeting, "from", setup.StateDir)
	if g.Fail {
		return bridge.ErrReported
	}
	return err
}

type die struct{}

func (die) Run() error {
	self, err := os.FindProcess(os.Getpid())
	if err != nil {
		return err
	}
	return self.Kill()
}

func main() {
	guard := func(id string, fallback any) bridge.Hook[*probe] {
		return bridge.NewHook(bridge.HookSpec{
			Name: "before_tool_call", ID: id, Options: map[string]any{"matcher": []string{id}}, Fallback: fallback,
		}, (*probe).guard)
	}
	tool := func(name string, deadline time.Duration) bridge.Tool[*probe] {
		return bridge.NewTool(
			bridge.ToolSpec{Name: name, Label: name, Description: name, Direct: true, Deadline: deadline},
			(*probe).tool,
		)
	}
	bridge.Main(bridge.Plugin[*probe]{
		Info: bridge.Info{
			ID: "probe", Name: "Probe", Description: "Misbehaves on request.", Binary: "probe", Command: "probe",
			Version: cmp.Or(os.Getenv("PROBE_VERSION"), "1.0.0"),
		},
		Config: bridge.StrictConfig[config](),
		Start: func(_ context.Context, host *bridge.Host) (*probe, error) {
			settings, err := bridge.DecodeConfig[config](host.Setup)
			return &probe{host, settings, make(chan struct{})}, err
		},
		Hooks: []bridge.Hook[*probe]{
			guard("probe_refusing", map[string]any{"block": true, "blockReason": "the fallback refuses"}),
			guard("probe_yielding", nil),
		},
		Tools: []bridge.Tool[*probe]{
			tool("probe", 0),
			tool("probe_hasty", time.Second),
			tool("probe_refusing", 0),
			tool("probe_yielding", 0),
			bridge.NewTool(
				bridge.ToolSpec{Name: "probe_optional", Label: "Optional", Description: "Optional", Optional: true},
				(*probe).tool,
			),
			bridge.NewTool(
				bridge.ToolSpec{
					Name:        "probe_coding",
					Label:       "Coding",
					Description: "Coding",
					Profiles:    []string{"coding"},
				},
				(*probe).tool,
			),
		},
		Services: []bridge.Service[*probe]{{ID: "serve", When: []string{"service"}, Run: (*probe).serve}},
		CLI: &struct {
			Greet greet `cmd:""`
			Die   die   `cmd:""`
		}{},
	})
}
