// Package network has the rules for what a cell may connect to.
package network

import (
	"fmt"
	"net/netip"
	"slices"
)

// Policy says what a cell may reach, besides the usual sites and the servers that it has started itself.
type Policy struct {
	// Open gives the cell all of the machine's network. The other fields then mean nothing.
	Open bool `json:"open,omitempty"`
	// Hosts are entries in the form of ParseRule.
	Hosts []string `json:"hosts,omitempty"`
	// Lent are entries that a person has allowed for one piece of work only.
	Lent []string `json:"lent,omitempty"`
	// Mirrors are entries too, which the person's own config names. Only they may be at any address.
	Mirrors []string `json:"mirrors,omitempty"`
	// LocalPorts are ports of this machine.
	LocalPorts []int `json:"localPorts,omitempty"`
}

// Widened reports whether a person has opened anything.
func (p Policy) Widened() bool {
	return p.Open || len(p.Hosts) > 0 || len(p.Lent) > 0 || len(p.LocalPorts) > 0
}

// Check returns an error for the first entry that a person has written wrongly.
func (p Policy) Check() error {
	for _, entry := range p.Hosts {
		if _, err := ParseAllowed(entry); err != nil {
			return fmt.Errorf("in allowHosts, %w", err)
		}
	}
	for _, port := range p.LocalPorts {
		if !isPort(port) {
			return fmt.Errorf("in localPorts, %d is not a port", port)
		}
	}
	return nil
}

// With returns a copy of the policy that also allows some hosts.
func (p Policy) With(hosts ...string) Policy {
	p.Hosts = slices.Concat(p.Hosts, hosts)
	return p
}

// Decision is what a policy says of a Target, before its name is resolved.
type Decision int

// The decisions.
const (
	// Refused is the zero value, since doubt means no. A refused name must not be resolved.
	Refused Decision = iota
	// IfPublic allows the target at any of its addresses for which IsPublic holds.
	IfPublic
	// Anywhere allows the target at whatever address it has.
	Anywhere
)

// Decide says whether a cell may connect to a target.
func (p Policy) Decide(t Target) Decision {
	if p.Open || matchesAny(p.Mirrors, t) {
		return Anywhere
	}
	if t.IsThisMachine() { // Only localPorts opens those, whatever allowHosts says.
		if slices.Contains(p.LocalPorts, t.Port) {
			return Anywhere
		}
		return Refused
	}
	if !matchesAny(slices.Concat(p.Hosts, p.Lent, usualHosts), t) {
		return Refused
	}
	// A person who writes a private address means it. A name can be pointed there by someone else.
	if address, err := netip.ParseAddr(t.Host); err == nil && (address.IsPrivate() || sharedSpace.Contains(address)) {
		return Anywhere
	}
	return IfPublic
}

// LentFor returns the entry of Lent without which a target would be refused, or "".
func (p Policy) LentFor(t Target) string {
	lent := p.Lent
	p.Lent = nil
	if p.Decide(t) != Refused {
		return ""
	}
	for _, entry := range lent {
		if matchesAny([]string{entry}, t) {
			return entry
		}
	}
	return ""
}

// Forwards returns the ports of this machine that a cell finds on its own loopback, each once.
func (p Policy) Forwards() []Target {
	var forwards []Target
	add := func(t Target) {
		if !slices.ContainsFunc(forwards, func(other Target) bool { return other.Port == t.Port }) {
			forwards = append(forwards, t)
		}
	}
	for _, port := range p.LocalPorts {
		add(Target{Host: "localhost", Port: port})
	}
	for _, entry := range p.Mirrors {
		mirror, err := ParseTarget(entry, 443)
		if err == nil && mirror.IsThisMachine() {
			add(mirror)
		}
	}
	return forwards
}

func matchesAny(entries []string, t Target) bool {
	return slices.ContainsFunc(entries, func(entry string) bool {
		rule, err := ParseRule(entry)
		return err == nil && rule.Matches(t)
	})
}

// sharedSpace is the range of carriers' NAT, which private networks such as Tailscale's use too.
var sharedSpace = netip.MustParsePrefix("100.64.0.0/10")

// notPublic are the ranges that netip counts as global, and that are not on the internet or may lead off it.
var notPublic = []netip.Prefix{
	sharedSpace,
	netip.MustParsePrefix("0.0.0.0/8"),
	netip.MustParsePrefix("192.0.0.0/24"),
	netip.MustParsePrefix("240.0.0.0/4"),
	netip.MustParsePrefix("::/96"),
	netip.MustParsePrefix("64:ff9b:1::/48"),
	netip.MustParsePrefix("2002::/16"),
	netip.MustParsePrefix("fec0::/10"),
}

// nat64 holds IPv4 addresses in its last four bytes.
var nat64 = netip.MustParsePrefix("64:ff9b::/96")

// IsPublic reports whether an address is on the internet, and not private, loopback or link-local.
func IsPublic(address netip.Addr) bool {
	address = address.Unmap().WithZone("")
	if nat64.Contains(address) {
		bytes := address.As16()
		address = netip.AddrFrom4([4]byte(bytes[12:]))
	}
	reserved := slices.ContainsFunc(notPublic, func(p netip.Prefix) bool { return p.Contains(address) })
	return address.IsGlobalUnicast() && !address.IsPrivate() && !reserved
}
