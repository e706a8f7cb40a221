package setup

import (
	"fmt"
	"math"
	"strings"

	"github.com/clawcrew/clawcrew/core/network"
	"github.com/clawcrew/clawcrew/core/propose"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config"
)

// AccessFlags say what a repository's commands may use, besides their folder. Both setup and verify take them.
type AccessFlags struct {
	ReadPaths   []string `name:"read-path" sep:"none" type:"path" placeholder:"PATH" help:"A file or folder that the repository's commands may read, besides their own. Repeat it for more."`
	WritePaths  []string `name:"write-path" sep:"none" type:"path" placeholder:"PATH" help:"One that they may also write."`
	PassEnv     []string `placeholder:"NAME" help:"The name of an environment variable that they get."`
	AllowHosts  []string `name:"allow-host" placeholder:"HOST" help:"A host that they may reach, besides the usual registries: api.example.com, *.example.org or db.example.net:5432."`
	LocalPorts  []int    `name:"local-port" placeholder:"N" help:"A port of this machine that they may reach."`
	Services    []string `name:"service" sep:"none" placeholder:"PORT=CMD" help:"A server to start for the tests, such as '6379=redis-server --port 6379'. With no command, it takes that port's away."`
	OpenNetwork *bool    `negatable:"" help:"Let them reach every host, and every port of this machine."`
	Unconfined  *bool    `negatable:"" help:"Run them with all of your access."`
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
	if err := f.checkNetwork(); err != nil {
		return err
	}
	for _, entry := range f.Services {
		service, err := network.ParseService(entry)
		if err != nil {
			return fmt.Errorf("--service: %w", err)
		}
		p.Services = network.WithService(p.Services, service)
	}
	p.AllowHosts = propose.Union(p.AllowHosts, f.AllowHosts...)
	p.LocalPorts = propose.Union(p.LocalPorts, f.LocalPorts...)
	p.OpenNetwork = flagOr(f.OpenNetwork, p.OpenNetwork)
	p.ReadPaths = propose.Union(p.ReadPaths, f.ReadPaths...)
	p.WritePaths = propose.Union(p.WritePaths, f.WritePaths...)
	p.PassEnv = propose.Union(p.PassEnv, f.PassEnv...)
	p.Unconfined = flagOr(f.Unconfined, p.Unconfined)
	return nil
}

func (f *AccessFlags) checkNetwork() error {
	for _, host := range f.AllowHosts {
		if _, err := network.ParseAllowed(host); err != nil {
			return fmt.Errorf("--allow-host: %w", err)
		}
	}
	for _, port := range f.LocalPorts {
		if port < 1 || port > math.MaxUint16 {
			return fmt.Errorf("--local-port: %d is not a port", port)
		}
	}
	return nil
}

// AllowFlags returns the flags that would allow some hosts.
func AllowFlags(hosts []string) string {
	return "--allow-host " + strings.Join(hosts, " --allow-host ")
}
