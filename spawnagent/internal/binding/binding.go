// Package binding keeps, on disk, the limits and the prompt of each child session.
//
// The host picks a child's key, and may start the child before it tells the key.
// So an intent is stored before each spawn, and becomes a binding after it. A
// child that comes first waits; one whose spawn was cut short takes the intent.
package binding

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/clawcrew/clawcrew/core/preset"
)

// Binding is what a child was given at its spawn.
type Binding struct {
	Preset string        `json:"preset"`
	Prompt string        `json:"prompt,omitempty"`
	Limits preset.Limits `json:"limits"`
	// Agents names the only presets that the child may spawn. Nil is any.
	Agents []string `json:"agents,omitzero"`
}

// Intent is a binding for a child that is about to be spawned.
type Intent struct {
	Binding
	Parent string `json:"parent,omitempty"`
	// Label is the child's. An intent with none holds for every child of the parent.
	Label string    `json:"label,omitempty"`
	At    time.Time `json:"at,omitzero"`
}

// IntentLife is how long after an intent its child may be created.
const IntentLife = 10 * time.Minute

// remembered bounds the sessions whose limits are kept in memory.
const remembered = 4096

// Store is the bindings under one state folder. It is safe for concurrent use.
type Store struct {
	dir string
	// labelling lets one intent at a time choose a label.
	labelling sync.Mutex

	mu sync.Mutex
	// spawning holds the parents of this process's spawns in flight, by the intent's path.
	spawning map[string]string
	// settled is closed and replaced whenever a spawn ends.
	settled chan struct{}
	known   map[string]cached
}

// cached is a binding without its prompt, and the file that it came from. Both
// are nil for a session that was found to have none.
type cached struct {
	binding *Binding
	info    fs.FileInfo
}

// Open touches nothing on disk.
func Open(stateDir string) *Store {
	return &Store{
		dir:      filepath.Join(stateDir, "spawn-agent"),
		spawning: map[string]string{}, settled: make(chan struct{}), known: map[string]cached{},
	}
}

// Spawn stores the intent, runs spawn, and binds the child whose key it returns.
// An empty key means that no child was started. After an error from spawn that
// is unknown, so the intent stays. id must be new.
func (s *Store) Spawn(id string, intent Intent, spawn func() (child string, err error)) error {
	path := s.intentPath(intent.Parent, id)
	s.mu.Lock()
	s.spawning[path] = intent.Parent
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.spawning, path)
		close(s.settled)
		s.settled = make(chan struct{})
	}()
	if err := save(path, record{Intent: intent}); err != nil {
		return fmt.Errorf("nothing was spawned, because the child's limits cannot be stored: %w", err)
	}
	child, err := spawn()
	if err != nil {
		return err
	}
	if child != "" {
		if err := s.bind(child, intent.Binding); err != nil {
			return fmt.Errorf(
				"%s has started, but its tools are refused while its limits cannot be stored: %w",
				child,
				err,
			)
		}
	}
	_ = os.Remove(path) // One that stays can only narrow a child.
	return nil
}

// Spawning tells whether id is that of a [Store.Spawn] in flight.
func (s *Store) Spawning(id, parent string) bool { return s.inFlight(s.intentPath(parent, id)) }

// UniqueLabel gives the intent of a spawn that was cut short a label that no other
// intent of its parent has, so that a child which is started later finds it alone.
func (s *Store) UniqueLabel(id, parent string) (label string, err error) {
	s.labelling.Lock()
	defer s.labelling.Unlock()
	path := s.intentPath(parent, id)
	intent, loadErr := load(path)
	others, err := s.intents(digest(parent))
	if err := cmp.Or(loadErr, err); err != nil {
		return "", err
	}
	taken := map[string]bool{}
	for otherPath, other := range others {
		taken[other.Label] = taken[other.Label] || otherPath != path
	}
	for n, wanted := 2, intent.Label; taken[intent.Label]; n++ {
		intent.Label = fmt.Sprintf("%s (%d)", wanted, n)
	}
	return intent.Label, save(path, intent)
}

// ExpectChild stores a parent's limits for a child that the host is about to spawn
// by its own tool, so that they reach the child even if the parent is gone by then.
func (s *Store) ExpectChild(id, parent string, binding Binding) error {
	path := s.intentPath(parent, id)
	if s.inFlight(path) {
		return nil // The call is Spawn's own.
	}
	return save(
		path,
		record{
			Intent: Intent{
				Binding: Binding{Preset: binding.Preset, Limits: binding.Limits},
				Parent:  parent,
				At:      time.Now(),
			},
		},
	)
}

// BindChild ends what ExpectChild began. child is empty if none was started.
func (s *Store) BindChild(id, parent, child string) error {
	path := s.intentPath(parent, id)
	intent, err := load(path)
	if err != nil || intent.Label != "" {
		return unlessMissing(err)
	}
	if child != "" {
		if err := s.bind(child, intent.Binding); err != nil {
			return err
		}
	}
	return unlessMissing(os.Remove(path))
}

// Drop removes the binding of a session that was deleted. A run of it that is
// still going has its tools refused.
func (s *Store) Drop(sessionKey string) error {
	if err := os.Remove(s.bindingPath(sessionKey)); err != nil {
		return unlessMissing(err)
	}
	intents, err := s.intents("")
	for path, intent := range intents {
		if intent.ClaimedBy == sessionKey {
			err = errors.Join(err, unlessMissing(os.Remove(path)))
		}
	}
	return err
}

func (s *Store) bind(sessionKey string, binding Binding) error {
	return save(s.bindingPath(sessionKey), record{SessionKey: sessionKey, Intent: Intent{Binding: binding}})
}

func (s *Store) inFlight(path string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, flying := s.spawning[path]
	return flying
}

// stored gives a session's binding without its prompt. known is false if there
// is none on disk and the session has not been found to be free either.
func (s *Store) stored(sessionKey string) (binding *Binding, known bool, err error) {
	s.mu.Lock()
	last, known := s.known[sessionKey]
	s.mu.Unlock()
	path := s.bindingPath(sessionKey)
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && last.binding == nil:
		return nil, known, nil
	case err != nil:
		return nil, false, err
	case last.info != nil && os.SameFile(last.info, info) && last.info.Size() == info.Size() && last.info.ModTime().Equal(info.ModTime()):
		return last.binding, true, nil
	}
	r, err := load(path)
	if err != nil {
		return nil, false, err
	}
	if r.SessionKey != sessionKey {
		return nil, false, fmt.Errorf("%s belongs to another session", path)
	}
	binding = &Binding{Preset: r.Preset, Limits: r.Limits, Agents: r.Agents}
	s.remember(sessionKey, cached{binding, info})
	return binding, true, nil
}

func (s *Store) remember(sessionKey string, found cached) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for other := range s.known {
		if len(s.known) < remembered {
			break
		}
		delete(s.known, other)
	}
	s.known[sessionKey] = found
}
