package setup

import (
	"reflect"
	"slices"

	"github.com/clawcrew/clawcrew/core/propose"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
)

// Some of an agent's settings are there only for the sake of its runtime. When the agent has moved to another,
// setup takes those back that it has written itself. Its notes say which they are.

// grant is such a setting, at a path below an agent's entry.
type grant struct {
	path []string
	// value is what setup writes there, and usual is what an agent that setup makes has otherwise.
	value, usual any
}

// noSandbox keeps the gateway's default sandbox from an agent.
var noSandbox = object{"mode": "off"}

// obsoleteForWorker lists the grants that a worker has no use for on its runtime.
func (p *planner) obsoleteForWorker(id string) []grant {
	agent := p.agent(id)
	var obsolete []grant
	keepsSandbox := agent.needsSandbox() || (p.made(id) && !agent.IgnoresSandbox())
	if !keepsSandbox {
		obsolete = append(obsolete,
			grant{path: sandboxPath, value: ownSandbox},
			grant{path: sandboxToolsPath, value: []string{pluginID}},
		)
	}
	if !agent.IgnoresSandbox() {
		obsolete = append(obsolete, grant{path: sandboxPath, value: noSandbox})
	}
	if _, needed := agent.runtimeThat(needsToolGrants); !needed {
		tools := propose.Union(p.gateway.Tools.AlsoAllow, pluginID)
		obsolete = append(obsolete, grant{path: []string{"tools", "alsoAllow"}, value: tools})
	}
	return obsolete
}

// obsoleteForReviewer lists the grants that a reviewer has no use for on its runtime.
func (p *planner) obsoleteForReviewer(id string) []grant {
	if slices.Contains(p.workers, id) {
		return nil // As a worker, it may need them.
	}
	agent := p.agent(id)
	var obsolete []grant
	if !agent.IgnoresSandbox() {
		obsolete = append(obsolete, grant{path: sandboxPath, value: noSandbox})
	}
	if _, needed := agent.runtimeThat(needsToolGrants); !needed {
		obsolete = append(obsolete, grant{path: []string{"tools", "profile"}, value: "full", usual: "coding"})
	}
	if _, needed := agent.runtimeThat(asksBeforeAnyTool); !needed {
		obsolete = append(obsolete, grant{path: []string{"tools", "exec", "mode"}, value: "full"})
	}
	return obsolete
}

// made reports whether setup has made an agent.
func (p *planner) made(id string) bool { return slices.Contains(p.madeAgents(p.notes), id) }

func agentKeys(id string, path ...string) []string {
	return append([]string{"agents", "entries", id}, path...)
}

// withdraw takes some grants out of the config that is kept, as far as setup has given them to an agent.
func (p *planner) withdraw(id string, grants []grant) {
	if id == p.pm || slices.Contains(p.have.PMAgentIDs, id) {
		return // It has what it has as a PM.
	}
	for _, g := range grants {
		note, noted := p.noteOf(id, g)
		if noted && undoGrant(p.kept, note) {
			p.forget(note.Keys)
		}
	}
}

// noteOf returns the note of how setup gave a grant to an agent: by itself, or as a part of the new agent.
func (p *planner) noteOf(id string, g grant) (local.Setting, bool) {
	keys := agentKeys(id, g.path...)
	value := plain[any](g.value)
	for _, note := range slices.Backward(p.notes) {
		if slices.Equal(note.Keys, keys) {
			return note, gives(note.Value, value)
		}
		if slices.Equal(note.Keys, agentKeys(id)) {
			written, _ := lookUp(note.Value, g.path)
			return local.Setting{Keys: keys, Value: value, Was: g.usual, Existed: len(note.Keys)}, gives(written, value)
		}
	}
	return local.Setting{}, false
}

// gives reports whether a value that was written is that of a grant. In a list, the grant is our plugin's id.
func gives(written, granted any) bool {
	if list, isList := written.([]any); isList {
		return containsValue(list, pluginID)
	}
	return reflect.DeepEqual(written, granted)
}

// undoGrant takes a grant out of a config, and reports whether it has. A value that the person has changed
// since is theirs, and a list keeps whatever else they have put in it.
func undoGrant(config object, note local.Setting) bool {
	current, _ := lookUp(config, note.Keys)
	if reflect.DeepEqual(current, note.Value) {
		restore(config, note.Keys, note.Was, note.Existed)
		return true
	}
	list, _ := current.([]any)
	if !containsValue(list, pluginID) {
		return false
	}
	rest := slices.DeleteFunc(list, func(item any) bool { return item == pluginID })
	if len(rest) == 0 {
		restore(config, note.Keys, note.Was, note.Existed)
	} else {
		restore(config, note.Keys, rest, note.Existed)
	}
	return true
}

// forget drops a setting from the notes, so that the person may later set the same as their own.
func (p *planner) forget(keys []string) {
	p.notes = slices.DeleteFunc(p.notes, func(note local.Setting) bool { return slices.Equal(note.Keys, keys) })
	agent, path := keys[:3], keys[3:]
	last := len(path) - 1
	for _, note := range p.notes {
		if slices.Equal(note.Keys, agent) {
			entry, _ := note.Value.(object)
			delete(blockAt(entry, path[:last]), path[last])
		}
	}
}

// hasSandboxBlock reports whether an agent's entry still says something of a sandbox, once its grants are withdrawn.
func (p *planner) hasSandboxBlock(id string) bool {
	return blockAt(p.kept, agentKeys(id, sandboxPath...)) != nil
}
