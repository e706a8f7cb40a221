package binding

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"
)

const (
	// SpawnWait is how long a new child waits to learn whether a spawn in flight is its own.
	SpawnWait = 6 * time.Second
	// anyLabelWindow is how long after an intent a child of any label may be the one it meant.
	anyLabelWindow = time.Minute
)

// Session is what the host has stored about a session.
type Session struct {
	SpawnedBy string `json:"spawnedBy"`
	Label     string `json:"label"`
	// CreatedAt is in Unix milliseconds, or zero if the host does not say.
	CreatedAt int64 `json:"createdAt"`
}

// Lookup asks the host about a session. It gives nil for one that the host has not stored.
type Lookup func(ctx context.Context, sessionKey string) (*Session, error)

// Limits gives what binds a session, perhaps without its prompt, or nil if
// nothing does. After an error the session must be refused.
func (s *Store) Limits(ctx context.Context, sessionKey string, lookup Lookup) (*Binding, error) {
	sessionKey = withoutThread(sessionKey)
	if binding, known, err := s.stored(sessionKey); known || err != nil {
		return binding, err
	}
	session, err := lookup(ctx, sessionKey)
	if err != nil {
		return nil, err
	}
	if session == nil {
		// With no parent to go by, any spawn in flight may be this session's.
		s.await(ctx, sessionKey, func(string) bool { return true })
		binding, _, err := s.stored(sessionKey)
		return binding, err
	}
	if session.SpawnedBy == "" {
		return nil, nil
	}
	s.await(ctx, sessionKey, func(parent string) bool { return parent == session.SpawnedBy })
	return s.derive(sessionKey, *session)
}

// WithPrompt is [Store.Limits] with the prompt.
func (s *Store) WithPrompt(ctx context.Context, sessionKey string, lookup Lookup) (*Binding, error) {
	binding, err := s.Limits(ctx, sessionKey, lookup)
	if binding == nil || err != nil {
		return nil, err
	}
	r, err := load(s.bindingPath(withoutThread(sessionKey)))
	if err != nil {
		return binding, unlessMissing(err) // One that is not stored yet has its prompt.
	}
	return &r.Binding, nil
}

// withoutThread lets a thread of a child's session go by the child's binding.
func withoutThread(sessionKey string) string {
	base, _, _ := strings.Cut(sessionKey, ":thread:")
	return base
}

// await returns when the session has a binding, or when the spawns now in flight
// that could be its own have ended, or when SpawnWait has passed.
func (s *Store) await(ctx context.Context, sessionKey string, couldBeParent func(string) bool) {
	ctx, cancel := context.WithTimeout(ctx, SpawnWait)
	defer cancel()
	s.mu.Lock()
	pending := maps.Clone(s.spawning)
	s.mu.Unlock()
	for ctx.Err() == nil {
		s.mu.Lock()
		maps.DeleteFunc(
			pending,
			func(path, parent string) bool { return s.spawning[path] == "" || !couldBeParent(parent) },
		)
		settled := s.settled
		s.mu.Unlock()
		if _, known, err := s.stored(sessionKey); len(pending) == 0 || known || err != nil {
			return
		}
		select {
		case <-settled:
		case <-ctx.Done():
		}
	}
}

// derive binds a child that no spawn has bound, from its parent's binding and intents.
func (s *Store) derive(sessionKey string, session Session) (*Binding, error) {
	intents, err := s.intents(digest(session.SpawnedBy))
	if err != nil {
		return nil, err
	}
	provisional := slices.ContainsFunc(slices.Collect(maps.Keys(intents)), s.inFlight)
	// An intent goes only after its binding is written, so look again after reading them.
	if binding, known, err := s.stored(sessionKey); known || err != nil {
		return binding, err
	}
	binding, claimed := fromIntents(intents, session)
	if binding.Limits == nil {
		// Every intent holds the parent's limits, so they matter only when none applies.
		parent, _, err := s.stored(session.SpawnedBy)
		if unlessMissing(err) != nil {
			return nil, err
		}
		if parent == nil {
			s.remember(sessionKey, cached{})
			return nil, nil
		}
		binding = *parent
	}
	if provisional {
		return &binding, nil // The spawn may yet say whose it is.
	}
	if err := s.bind(sessionKey, binding); err != nil {
		return nil, err
	}
	for _, path := range claimed {
		intent := intents[path]
		intent.ClaimedBy = cmp.Or(intent.ClaimedBy, sessionKey)
		_ = save(path, intent) // Left unclaimed, it can only narrow a child.
	}
	return &binding, nil
}

// fromIntents gives a child the limits of every intent that may have meant it:
// those with its label that had not expired or, failing that, any that has not
// found its own child. It also lists the paths of the first kind.
func fromIntents(intents map[string]record, session Session) (binding Binding, claimed []string) {
	var possible, inherited []string
	for _, path := range slices.Sorted(maps.Keys(intents)) {
		intent := intents[path]
		var age time.Duration
		if session.CreatedAt != 0 {
			age = time.UnixMilli(session.CreatedAt).Sub(intent.At.Truncate(time.Millisecond))
		}
		switch {
		case intent.Label == "":
			inherited = append(inherited, path)
		case age > IntentLife:
		case intent.Label == session.Label:
			claimed = append(claimed, path)
		case intent.ClaimedBy == "" && age >= 0 && age <= anyLabelWindow:
			possible = append(possible, path)
		}
	}
	if claimed != nil {
		possible = claimed
		binding.Prompt = intents[claimed[0]].Prompt
	}
	for _, path := range slices.Concat(inherited, possible) {
		binding.Preset = intents[path].Preset
		binding.Limits = append(binding.Limits, intents[path].Limits...)
		binding.Agents = inBoth(binding.Agents, intents[path].Agents)
	}
	if slices.ContainsFunc(claimed, func(path string) bool { return intents[path].Prompt != binding.Prompt }) {
		binding.Prompt = ""
	}
	return binding, claimed
}

// inBoth takes nil for every name.
func inBoth(a, b []string) []string {
	if a == nil {
		return b
	}
	return slices.DeleteFunc(slices.Clone(a), func(name string) bool { return b != nil && !slices.Contains(b, name) })
}
