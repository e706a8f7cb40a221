package confinement

import (
	"errors"
	"regexp"

	"github.com/clawcrew/clawcrew/core/network"
)

// plainURL matches an address in which every parser finds the same host: it has no user name, no backslash, no escape
// and no letter outside ASCII before its path.
var plainURL = regexp.MustCompile(`^https?://[A-Za-z0-9_.:\[\]-]+(?:[/?#]|$)`)

// fetch refuses a web fetch of a host that a command could not reach either.
func (g *Guard) fetch(params Params) error {
	if g.Network.Open {
		return nil
	}
	address := text(params, "url")
	if !plainURL.MatchString(address) {
		return errors.New("give the url as https://HOST/PATH, with the host in ASCII and no user name")
	}
	target, err := network.TargetOf(address)
	if err != nil {
		return err
	}
	refused := g.Network.Decide(target) == network.Refused
	if refused && target.IsThisMachine() {
		return errors.New("a fetch cannot reach this machine; to ask a server that you have started, use a command")
	}
	if err := g.Requested(target); err != nil {
		return err
	}
	if refused {
		return errors.New(network.Refusal(target.String()))
	}
	return nil
}
