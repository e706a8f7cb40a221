package network

import (
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

// Target is what a command asks to be connected to.
type Target struct {
	// Host is a name in lower case, or an address.
	Host string
	Port int
}

// hostName is strict, so that a name is safe to show, and means the same to every resolver.
var hostName = regexp.MustCompile(`^([a-z0-9_][a-z0-9_-]{0,62}\.)*[a-z_][a-z0-9_-]{0,62}$`)

const maxName = 253

// cleanHost returns a name or an address in its one form, and false for anything else.
func cleanHost(host string) (string, bool) {
	if address, err := netip.ParseAddr(host); err == nil {
		return address.Unmap().String(), address.Zone() == ""
	}
	name := strings.TrimSuffix(strings.ToLower(host), ".")
	return name, len(name) <= maxName && hostName.MatchString(name)
}

// splitPort takes HOST, HOST:PORT or [ADDRESS]:PORT. The port is 0 if there is none.
func splitPort(entry string) (host string, port int, ok bool) {
	if _, err := netip.ParseAddr(entry); err == nil {
		return entry, 0, true
	}
	at := strings.LastIndexByte(entry, ':')
	if at < 0 || strings.HasSuffix(entry, "]") {
		return strings.Trim(entry, "[]"), 0, true
	}
	number, err := strconv.ParseUint(entry[at+1:], 10, 16)
	return strings.Trim(entry[:at], "[]"), int(number), err == nil && number > 0
}

// ParseTarget reads HOST or HOST:PORT, as a request to a proxy has it.
func ParseTarget(hostPort string, defaultPort int) (Target, error) {
	host, port, hasGoodPort := splitPort(hostPort)
	host, isHost := cleanHost(host)
	if !hasGoodPort || !isHost {
		return Target{}, fmt.Errorf("%.80q is not a host", hostPort)
	}
	if port == 0 {
		port = defaultPort
	}
	return Target{Host: host, Port: port}, nil
}

// TargetOf returns what an http or https URL is fetched from.
func TargetOf(address string) (Target, error) {
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err != nil {
		return Target{}, fmt.Errorf("%.80q is not a URL", address)
	}
	port, known := map[string]int{"http": 80, "https": 443}[parsed.Scheme]
	if !known {
		return Target{}, fmt.Errorf("%.80q is not an http or https URL", address)
	}
	return ParseTarget(parsed.Host, port)
}

// IsThisMachine reports whether the target is loopback by its very name.
func (t Target) IsThisMachine() bool {
	if address, err := netip.ParseAddr(t.Host); err == nil {
		return address.IsLoopback() || address.IsUnspecified()
	}
	return t.Host == "localhost" || strings.HasSuffix(t.Host, ".localhost")
}

// HostPort returns the target as a dialer takes it.
func (t Target) HostPort() string {
	if strings.Contains(t.Host, ":") {
		return fmt.Sprintf("[%s]:%d", t.Host, t.Port)
	}
	return fmt.Sprintf("%s:%d", t.Host, t.Port)
}

// String returns the entry that would allow the target.
func (t Target) String() string {
	if isWebPort(t.Port) {
		return t.Host
	}
	return t.HostPort()
}

func isWebPort(port int) bool { return port == 80 || port == 443 }

// Rule is one entry of a list of hosts.
type Rule struct {
	Host string
	// Below says that the rule is for every name below Host, and not for Host itself.
	Below bool
	// Port is 0 for 80 and 443.
	Port int
}

// ParseRule reads an entry such as api.example.com, *.example.org or db.example.net:5432.
func ParseRule(entry string) (Rule, error) {
	rest, below := strings.CutPrefix(strings.TrimSpace(entry), "*.")
	host, port, hasGoodPort := splitPort(rest)
	host, isHost := cleanHost(host)
	_, notAnAddress := netip.ParseAddr(host)
	badWildcard := below && (notAnAddress == nil || !strings.Contains(host, "."))
	if !hasGoodPort || !isHost || badWildcard {
		const forms = "api.example.com, *.example.org or db.example.net:5432, with no https:// and no path"
		return Rule{}, fmt.Errorf("%.80q is not a host; write one as %s", entry, forms)
	}
	return Rule{Host: host, Below: below, Port: port}, nil
}

// ParseAllowed is ParseRule for what a person asks to allow. It refuses this machine, which such an entry never opens.
func ParseAllowed(entry string) (Rule, error) {
	rule, err := ParseRule(entry)
	if err == nil && (Target{Host: rule.Host}).IsThisMachine() {
		return Rule{}, fmt.Errorf("%.80q is this machine; open a port of it with localPorts, or --local-port", entry)
	}
	return rule, err
}

// Matches reports whether the rule allows a target.
func (r Rule) Matches(t Target) bool {
	portMatches := t.Port == r.Port || r.Port == 0 && isWebPort(t.Port)
	if r.Below {
		return portMatches && strings.HasSuffix(t.Host, "."+r.Host)
	}
	return portMatches && t.Host == r.Host
}
