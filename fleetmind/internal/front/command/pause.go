package command

import (
	"context"

	"github.com/clawcrew/clawcrew/core/task"
)

var pause = Command{
	Subject: Gateway,
	Help:    "Stop this gateway's runs, and start none until resume.",
	Chat:    &InChat{Verb: "pause", Usage: "pause"},
	CLI:     &InCLI{Name: "pause", NoLedger: true},
	Board: &OnBoard{Action: "pause", Offer: func(p Page) *Form {
		if p.Env.Dir.Paused() {
			return nil
		}
		return &Form{Label: "Pause", Text: "Stop this gateway's runs"}
	}},
	Run: func(_ context.Context, env *Env, r Request) (Result, error) { return setPaused(env, r.By, true) },
}

var resume = Command{
	Subject: Gateway,
	Help:    "Let this gateway's runs go on.",
	Chat:    &InChat{Verb: "resume", Usage: "resume"},
	CLI:     &InCLI{Name: "resume", NoLedger: true},
	Board: &OnBoard{Action: "resume", Offer: func(p Page) *Form {
		if !p.Env.Dir.Paused() {
			return nil
		}
		return &Form{Label: "Resume"}
	}},
	Run: func(_ context.Context, env *Env, r Request) (Result, error) { return setPaused(env, r.By, false) },
}

func setPaused(env *Env, by task.Actor, paused bool) (Result, error) {
	outcome, err := env.Dir.SetPaused(by, paused)
	if err != nil {
		return Result{}, err
	}
	if env.PauseChanged != nil {
		env.PauseChanged()
	}
	return Result{Text: outcome}, nil
}
