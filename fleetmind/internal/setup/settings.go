package setup

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
)

// Setup notes each setting that it changes, with what was there. So it can take away exactly that, and
// leave what the person has added since.

// settings returns a copy of the host's config, as far as setup may change it.
func (p *planner) settings() object {
	all := plain[object](p.gateway.Settings)
	if all == nil {
		all = object{}
	}
	all["bindings"] = plain[any](p.gateway.Routes)
	return all
}

// noteChanges adds the changes that have been made to the notes.
func (p *planner) noteChanges() error {
	notes := p.notes
	for _, c := range p.changes {
		s := local.Setting{Keys: keysOf(c.Path), Value: plain[any](c.Value)}
		if s.Keys[0] == "bindings" { // A binding's place may change, so it is noted as an addition to the list.
			s.Keys = s.Keys[:1]
			s.Value = []any{s.Value}
		}
		s.Was, s.Existed = lookUp(p.kept, s.Keys)
		notes = append(notes, s)
	}
	return p.dir.NoteSettings(notes)
}

// noted returns what setup has changed, oldest first.
func (p *planner) noted() ([]local.Setting, error) {
	notes, err := p.dir.Settings()
	if err != nil {
		return nil, fmt.Errorf("read the notes of what setup has changed: %w", err)
	}
	if notes == nil {
		return p.guessNotes(), nil
	}
	return notes, nil
}

// takeBack undoes one setting in a config, as far as it stands as setup left it.
func takeBack(config object, s local.Setting) {
	current, found := lookUp(config, s.Keys)
	if found < len(s.Keys) {
		return
	}
	untouched := reflect.DeepEqual(current, s.Value)
	list, isList := current.([]any)
	last := len(s.Keys) - 1
	switch {
	case isList && !untouched:
		restore(config, s.Keys, withoutAdditions(list, s), s.Existed)
	case s.Keys[last] == "repo": // A project goes whole, whatever has been added to it.
		restore(config, s.Keys[:last], nil, s.Existed)
	case untouched || isAgent(s.Keys): // So does an agent.
		restore(config, s.Keys, s.Was, s.Existed)
	}
}

// withoutAdditions returns a list without the items that setup added to it.
// If that leaves none, it returns what the setting was before.
func withoutAdditions(list []any, s local.Setting) any {
	before := plain[[]any](s.Was)
	after := plain[[]any](s.Value)
	list = slices.DeleteFunc(list, func(item any) bool {
		return containsValue(after, item) && !containsValue(before, item)
	})
	if len(list) == 0 {
		return s.Was
	}
	return list
}

// restore sets the value at some keys, where nil deletes it. It then deletes each block above that has lost
// its purpose. The first few keys existed before setup, and their blocks stay although they are empty.
func restore(config object, keys []string, value any, existed int) {
	parentKeys, key := keys[:len(keys)-1], keys[len(keys)-1]
	parent := blockAt(config, parentKeys)
	if value == nil {
		delete(parent, key)
	} else {
		parent[key] = value
	}
	if len(parentKeys) == 0 {
		return
	}
	madeBySetup := len(parentKeys) > existed
	if (madeBySetup && isEmptyBlock(parent)) || isIdleWorkerService(parentKeys, parent) {
		restore(config, parentKeys, nil, existed)
	}
}

// serviceDefaults are what the host shows in a service's block that has nothing in it.
var serviceDefaults = object{"subjectPrefix": "fleetmind"}

func isEmptyBlock(block object) bool {
	return len(block) == 0 || reflect.DeepEqual(block, serviceDefaults)
}

// isIdleWorkerService reports whether a block is a worker service with no agent, which would be a fault.
func isIdleWorkerService(keys []string, block object) bool {
	return keys[len(keys)-1] == "delegationEvents" && block["agentIds"] == nil && block["agentId"] == nil
}

// isAgent reports whether some keys name an agent's whole entry.
func isAgent(keys []string) bool {
	return len(keys) == 3 && keys[0] == "agents" && keys[1] == "entries"
}
