package propose

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// Standing is how a gateway knows a person.
type Standing string

// The standings.
const (
	Owner   Standing = "owner"
	Allowed Standing = "allowed"
	Paired  Standing = "paired"
	// Wrote is anyone who has sent a direct message. In an open chat, that may be a stranger.
	Wrote Standing = "wrote"
)

var mostTrustedFirst = []Standing{Owner, Allowed, Paired, Wrote}

// Mention is one place where the host names a person.
type Mention struct {
	// Channel is empty if the id must name it.
	Channel string `json:"channel"`
	// ID is as the host has it: perhaps with a prefix, and perhaps a pattern or a user name.
	ID       string   `json:"id"`
	Standing Standing `json:"source"`
	Name     string   `json:"name"`
}

// Person is someone who could sign work off.
type Person struct {
	// Sender is channel:id.
	Sender   string
	Name     string
	Standing Standing
}

// Approvers returns the people whom some mentions name on some channels: each once, the most trusted first.
func Approvers(mentions []Mention, channels []string) (people []Person) {
	rank := func(m Mention) int { return slices.Index(mostTrustedFirst, m.Standing) }
	byRank := func(a, b Mention) int { return cmp.Compare(rank(a), rank(b)) }
	for _, mention := range slices.SortedStableFunc(slices.Values(mentions), byRank) {
		sender, ok := mention.sender(channels)
		if !ok {
			continue
		}
		known := slices.IndexFunc(people, func(p Person) bool { return p.Sender == sender })
		if known < 0 {
			people = append(people, Person{Sender: sender, Name: mention.Name, Standing: mention.Standing})
		} else {
			people[known].Name = cmp.Or(people[known].Name, mention.Name)
		}
	}
	return people
}

// UsualApprover reports whether the first of the Approvers may be chosen by default. The operator must have let
// that person in, and must not have to choose among equals.
func UsualApprover(people []Person) bool {
	if len(people) == 0 || people[0].Standing == Wrote {
		return false
	}
	if len(people) == 1 || people[1].Standing == Wrote {
		return true
	}
	return people[0].Standing == Owner && people[1].Standing != Owner
}

// senderIDs has the form of a sender's id on the channels whose allow lists also take user names.
var senderIDs = map[string]*regexp.Regexp{
	"telegram": regexp.MustCompile(`^\d+$`),
	"discord":  regexp.MustCompile(`^\d+$`),
	"slack":    regexp.MustCompile(`^[UW][A-Z0-9]+$`),
}

// anyID leaves out wildcards, and whatever could not be typed as one word of a list.
var anyID = regexp.MustCompile(`^[\w+@][\w+@.:=/-]*$`)

// sender returns the mention as channel:id, if it names one person on one of the channels.
func (m Mention) sender(channels []string) (string, bool) {
	channel := m.Channel
	if channel == "" {
		channel, _, _ = strings.Cut(m.ID, ":")
	}
	id := strings.TrimSpace(m.ID)
	for _, prefix := range []string{channel + ":", "tg:", "user:"} {
		id = strings.TrimPrefix(id, prefix)
	}
	form := cmp.Or(senderIDs[channel], anyID)
	isGroup := strings.HasPrefix(id, "accessGroup:")
	return channel + ":" + id, slices.Contains(channels, channel) && form.MatchString(id) && !isGroup
}
