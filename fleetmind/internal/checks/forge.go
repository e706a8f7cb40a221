package checks

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/clawcrew/clawcrew/fleetmind/internal/forge"
)

// OpenForge returns the forge of a project that has pull requests. It makes no request.
func (p *Project) OpenForge(ctx context.Context) (forge.Forge, error) {
	token := strings.TrimSpace(os.Getenv(p.Pulls.TokenEnv))
	if token == "" {
		return nil, fmt.Errorf(
			"%s is not set; put the forge's token in the gateway's environment, such as in the .env of its state folder, and restart it",
			p.Pulls.TokenEnv,
		)
	}
	remote, err := p.RemoteAddress(ctx)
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
	if err == nil && len(lacks) > 0 {
		err = fmt.Errorf("the token in %s lacks: %s", p.Pulls.TokenEnv, strings.Join(lacks, "; "))
	}
	return err
}
