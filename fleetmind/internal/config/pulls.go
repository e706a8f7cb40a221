package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
)

// PullRequests is a project's pullRequests block.
type PullRequests struct {
	Forge       string  `json:"forge" enum:"github,gitea" jsonschema:"The kind of forge that the remote is on."`
	TokenEnv    string  `json:"tokenEnv,omitempty" label:"Token variable" pattern:"^[A-Za-z_]\\w*$" jsonschema:"The variable of the gateway's that has the token. Without it, GITHUB_TOKEN or GITEA_TOKEN."`
	URL         string  `json:"url,omitempty" label:"API URL" pattern:"^https?://[^@]+$" jsonschema:"The address of its API, if that does not follow from the remote's."`
	IssueLabel  string  `json:"issueLabel,omitempty" min:"1" jsonschema:"An open issue that a maintainer gives this label is planned. The plan starts by itself if only maintainers wrote the issue, and otherwise waits for Start in homeChat."`
	PollSeconds float64 `json:"pollSeconds,omitempty" min:"1" max:"86400" jsonschema:"How often the forge is asked. Without it, 60."`
}

func (p *PullRequests) settings() *project.Pulls {
	if p == nil {
		return nil
	}
	return &project.Pulls{
		Forge: p.Forge, URL: p.URL, IssueLabel: p.IssueLabel, Poll: Minutes(cmp.Or(p.PollSeconds, 60) / 60),
		TokenEnv: cmp.Or(p.TokenEnv, strings.ToUpper(p.Forge)+"_TOKEN"),
	}
}

func (p *Project) checkPulls() error {
	switch {
	case p.PullRequests == nil:
	case p.Repo == "" || p.Remote == "":
		return errors.New("pullRequests needs repo, and the remote that is on the forge, such as origin")
	case p.Follow != "":
		return errors.New("with pullRequests each plan starts from the remote's branch, so leave follow out")
	case p.Unconfined:
		return errors.New(
			"with pullRequests, workers read words from the forge and must not reach its token, so they cannot be unconfined",
		)
	}
	return nil
}

// checkForges finds what keeps a forge's token or its issues from being safe, or of use.
func (c *Config) checkForges() error {
	const (
		noChat = "projects.%s has an issueLabel, whose plans wait for Start in homeChat; " +
			"set that, such as to telegram:123456"
		leak = "projects.%s.passEnv would give workers %s, the token of project %s; " +
			"take it out, or use another variable in tokenEnv"
	)
	for name, p := range c.Projects {
		pulls := p.PullRequests.settings()
		if pulls == nil {
			continue
		}
		if pulls.IssueLabel != "" && c.HomeChat == "" {
			return fmt.Errorf(noChat, name)
		}
		for otherName, other := range c.Projects {
			if slices.Contains(other.PassEnv, pulls.TokenEnv) {
				return fmt.Errorf(leak, otherName, pulls.TokenEnv, name)
			}
		}
	}
	return nil
}
