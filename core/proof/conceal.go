package proof

import "slices"

// Concealed returns a copy of the proof, with each text that may name a host passed through conceal.
func (p *Proof) Concealed(conceal func(string) string) *Proof {
	c := *p
	c.Problem = conceal(p.Problem)
	c.Refused = nil
	c.Commands = slices.Clone(p.Commands)
	for i, command := range c.Commands {
		c.Commands[i].Output = conceal(command.Output)
		c.Commands[i].Refused = nil
	}
	c.Flags = slices.Clone(p.Flags)
	for i, flag := range c.Flags {
		c.Flags[i].Path = conceal(flag.Path)
		c.Flags[i].Reason = conceal(flag.Reason)
		if flag.Kind == LentHost { // A long name is cut in its Path, where conceal would not find it.
			c.Flags[i] = LentHostFlag("HOST")
		}
	}
	return &c
}

// RefusedHosts returns every host that a command of the proof has asked for in vain.
func (p *Proof) RefusedHosts() []string {
	hosts := slices.Clone(p.Refused)
	for _, command := range p.Commands {
		for _, host := range command.Refused {
			if !slices.Contains(hosts, host) {
				hosts = append(hosts, host)
			}
		}
	}
	return hosts
}
