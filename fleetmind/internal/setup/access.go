package setup

import (
	"fmt"
	"strings"

	"github.com/clawcrew/clawcrew/core/propose"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config"
)

// AccessFlags say what a repository's commands may use, besides their folder. Both setup and verify take them.
type AccessFlags struct {
	ReadPaths  []string `name:"read-path" sep:"none" type:"path" placeholder:"PATH" help:"A file or folder that the repository's commands may read, besides their own. Repeat it for more."`
	WritePaths []string `name:"write-path" sep:"none" type:"path" placeholder:"PATH" help:"One that they may also write."`
	PassEnv    []string `placeholder:"NAME" help:"The name of an environment variable that they get."`
	Unconfined *bool    `negatable:"" help:"Run them with all of your access."`
}

// AddTo gives a project what the flags ask for.
func (f *AccessFlags) AddTo(p *config.Project) error {
	for _, name := range f.PassEnv {
		alone := config.Project{PassEnv: []string{name}}
		if alone.Check() != nil {
			name, _, _ = strings.Cut(name, "=") // What follows may be a secret.
			return fmt.Errorf("--pass-env takes only the name of a variable, with no value or pattern; see %q", name)
		}
	}
	p.ReadPaths = propose.Union(p.ReadPaths, f.ReadPaths...)
	p.WritePaths = propose.Union(p.WritePaths, f.WritePaths...)
	p.PassEnv = propose.Union(p.PassEnv, f.PassEnv...)
	p.Unconfined = flagOr(f.Unconfined, p.Unconfined)
	return nil
}
