package project

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/fleetmind/internal/forge"
)

// Pulls says where a project's pull requests are.
type Pulls struct {
	Forge, URL, TokenEnv, IssueLabel string
	Poll                             time.Duration
}

// OpenForge returns the forge of a project that has pull requests. It makes no request.
func (p *Project) OpenForge(ctx context.Context) (forge.Forge, error) {
	token := strings.TrimSpace(os.Getenv(p.Pulls.TokenEnv))
	if token == "" {
		const advice = "put the forge's token in the gateway's environment, " +
			"such as in the .env of its state folder, and restart it"
		return nil, fmt.Errorf("%s is not set; %s", p.Pulls.TokenEnv, advice)
	}
	remote, err := p.Repo.Repository().RemoteAddress(ctx)
	if err != nil {
		return nil, err
	}
	return forge.Open(forge.Options{Kind: p.Pulls.Forge, Remote: remote, URL: p.Pulls.URL, Token: token})
}

// TryForge returns an error unless the token can do all that the project needs.
func (p *Project) TryForge(ctx context.Context) error {
	f, err := p.OpenForge(ctx)
	if err != nil {
		return err
	}
	lacks, err := f.Lacks(ctx, p.Pulls.IssueLabel != "")
	if err != nil {
		return err
	}
	if len(lacks) > 0 {
		return fmt.Errorf("the token in %s lacks: %s", p.Pulls.TokenEnv, strings.Join(lacks, "; "))
	}
	return nil
}
