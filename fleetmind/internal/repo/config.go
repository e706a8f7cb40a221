package repo

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// config is git's config as one repository sees it: every value of each key, with the last one winning.
type config map[string][]string

func (c command) readConfig(ctx context.Context, options ...string) (config, error) {
	entries, err := c.list(ctx, append([]string{"config", "--list", "-z"}, options...)...)
	all := config{}
	for _, entry := range entries {
		key, value, given := strings.Cut(entry, "\n")
		if !given {
			value = "true"
		}
		all[key] = append(all[key], value)
	}
	return all, err
}

func (c config) get(key string) string {
	if values := c[key]; len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

// ownConfig returns what the person's repository has in its config, and the store does not get from the same global files.
func (r Repo) ownConfig(ctx context.Context) (config, error) {
	theirs, err := r.theirs().readConfig(ctx)
	if err != nil {
		return nil, err
	}
	shared, err := r.store().readConfig(ctx)
	for key, values := range shared {
		for _, value := range values {
			if len(theirs[key]) == 0 || theirs[key][0] != value {
				break
			}
			theirs[key] = theirs[key][1:]
		}
	}
	return theirs, err
}

// transportKeys say how to reach a remote. A remote's refspecs and a partial clone's filter are not among them.
var transportKeys = regexp.MustCompile(
	`^(remote\..+\.(url|pushurl|proxy|proxyauthmethod|uploadpack|receivepack|vcs|lfsurl|lfspushurl)|` +
		`(url|credential|http|ssh|protocol|lfs|filter\.lfs)\..+|core\.(sshcommand|askpass|gitproxy))$`,
)

func (c config) matching(keys *regexp.Regexp) (settings []setting) {
	for _, key := range slices.Sorted(maps.Keys(c)) {
		for _, value := range c[key] {
			if keys.MatchString(key) {
				settings = append(settings, setting{key, value})
			}
		}
	}
	return settings
}

// online runs git in the store with the person's addresses and credentials.
func (r Repo) online(ctx context.Context) (command, error) {
	own, err := r.ownConfig(ctx)
	delete(own, "lfs.storage")
	git := r.store().withConfig(own.matching(transportKeys)...)
	git.dir = r.Dir // An address may be a relative path.
	return git, err
}
