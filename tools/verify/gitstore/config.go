package gitstore

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// setting is one entry of git's config.
type setting struct{ key, value string }

// config is git's config as one repository sees it: every value of each key, in order.
type config map[string][]string

func (c command) readConfig(ctx context.Context, options ...string) (config, error) {
	entries, err := c.list(ctx, append([]string{"config", "--list", "-z"}, options...)...)
	if err != nil {
		return nil, err
	}
	all := config{}
	for _, entry := range entries {
		key, value, hasValue := strings.Cut(entry, "\n")
		if !hasValue {
			value = "true"
		}
		all[key] = append(all[key], value)
	}
	return all, nil
}

// get returns the value that counts for a key, which is its last.
func (c config) get(key string) string {
	values := c[key]
	if len(values) == 0 {
		return ""
	}
	return values[len(values)-1]
}

func (c config) matching(keys *regexp.Regexp) []setting {
	var settings []setting
	for _, key := range slices.Sorted(maps.Keys(c)) {
		if !keys.MatchString(key) {
			continue
		}
		for _, value := range c[key] {
			settings = append(settings, setting{key: key, value: value})
		}
	}
	return settings
}

// sections returns the sections, such as filter.lfs, that have a key which matches. The pattern's first group is the section.
func (c config) sections(keys *regexp.Regexp) []string {
	var sections []string
	for _, s := range c.matching(keys) {
		sections = append(sections, keys.FindStringSubmatch(s.key)[1])
	}
	return sortedSet(sections)
}

// repoConfig returns the config of the person's repository, less what the store gets from the same global files.
func (s Store) repoConfig(ctx context.Context) (config, error) {
	own, err := s.Repo.git().readConfig(ctx)
	if err != nil {
		return nil, err
	}
	shared, err := s.git().readConfig(ctx)
	if err != nil {
		return nil, err
	}
	for key, values := range shared {
		for _, value := range values {
			if len(own[key]) == 0 || own[key][0] != value {
				break
			}
			own[key] = own[key][1:]
		}
	}
	return own, nil
}

// transportKeys say how to reach a remote. A remote's refspecs and a partial clone's filter are not among them.
var transportKeys = regexp.MustCompile(
	`^(remote\..+\.(url|pushurl|proxy|proxyauthmethod|uploadpack|receivepack|vcs|lfsurl|lfspushurl)|` +
		`(url|credential|http|ssh|protocol|lfs|filter\.lfs)\..+|core\.(sshcommand|askpass|gitproxy))$`,
)

// online runs git in the store with the person's addresses and credentials.
func (s Store) online(ctx context.Context) (command, error) {
	own, err := s.repoConfig(ctx)
	if err != nil {
		return command{}, err
	}
	delete(own, "lfs.storage") // The store has its own.
	git := s.git().withSettings(own.matching(transportKeys)...)
	git.dir = s.Repo.Dir // An address may be a relative path.
	return git, nil
}
