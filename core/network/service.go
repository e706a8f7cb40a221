package network

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Service is a server that a project's commands need, such as a database.
type Service struct {
	Run  string `json:"run" min:"1" jsonschema:"The shell command that starts it, in the task's folder."`
	Port int    `json:"port" min:"1" max:"65535" jsonschema:"The port on localhost at which it answers once it is up."`
}

// ParseService reads PORT=COMMAND. The command may be empty.
func ParseService(entry string) (Service, error) {
	number, run, hasCommand := strings.Cut(entry, "=")
	port, err := strconv.Atoi(strings.TrimSpace(number))
	if err != nil || !hasCommand || !isPort(port) {
		return Service{}, errors.New("write a service as PORT=COMMAND, such as '6379=redis-server --port 6379'")
	}
	return Service{Run: strings.TrimSpace(run), Port: port}, nil
}

// WithService returns some services with one in place of any that has its port. One with no command only removes that.
func WithService(services []Service, s Service) []Service {
	services = slices.Clone(services)
	at := slices.IndexFunc(services, func(other Service) bool { return other.Port == s.Port })
	switch {
	case at < 0 && s.Run == "":
		return services
	case at < 0:
		return append(services, s)
	case s.Run == "":
		return slices.Delete(services, at, at+1)
	}
	services[at] = s
	return services
}

// CheckServices returns an error unless each service has a command, and a port that nothing else in the cell has.
func (p Policy) CheckServices(services []Service) error {
	seen := map[int]bool{}
	for _, s := range services {
		switch {
		case !isPort(s.Port) || strings.TrimSpace(s.Run) == "":
			return errors.New("each service needs a command, and a port from 1 to 65535")
		case seen[s.Port]:
			return fmt.Errorf("two services have port %d", s.Port)
		case slices.Contains(p.LocalPorts, s.Port):
			const format = "port %d is a service's, and is also in localPorts, so a test could reach your own server " +
				"by mistake; keep only one of the two"
			return fmt.Errorf(format, s.Port)
		}
		seen[s.Port] = true
	}
	return nil
}

func isPort(number int) bool { return number >= 1 && number <= math.MaxUint16 }
