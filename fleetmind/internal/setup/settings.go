package setup

import (
	"encoding/json"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
)

// Setup notes each setting that it changes, with what was there. So it can take away exactly that, and leave what the person has added since.

var pathKey = regexp.MustCompile(`\["(?:[^"\\]|\\.)*"\]|[^.\[\]]+`)

// keysOf is the reverse of at.
func keysOf(path string) []string {
	keys := pathKey.FindAllString(path, -1)
	for i, key := range keys {
		if strings.HasPrefix(key, "[") {
			_ = json.Unmarshal([]byte(key[1:len(key)-1]), &keys[i]) // at has written it.
		}
	}
	return keys
}

// plain returns a value as it reads from JSON.
func plain[T any](value any) (read T) {
	_ = json.Unmarshal(text.JSON(value, ""), &read) // What is no T gives none.
	return read
}

// lookUp returns the value at some keys, and how many of them are there.
func lookUp(tree any, keys []string) (value any, found int) {
	for _, key := range keys {
		block, _ := tree.(object)
		if _, there := block[key]; !there {
			return nil, found
		}
		tree, found = block[key], found+1
	}
	return tree, found
}

// settings returns the host's config, as far as setup may change it.
func (p *planner) settings() object {
	all := plain[object](p.gateway.Settings)
	if all == nil {
		all = object{}
	}
	all["bindings"] = plain[any](p.gateway.Routes)
	return all
}

// noteChanges adds the changes that have been made to what is noted.
func (p *planner) noteChanges() error {
	noted, err := p.noted()
	before := p.settings()
	for _, c := range p.changes {
		s := local.Setting{Keys: keysOf(c.Path), Value: plain[any](c.Value)}
		if s.Keys[0] == "bindings" {
			s.Keys, s.Value = s.Keys[:1], []any{s.Value}
		}
		s.Was, s.Existed = lookUp(before, s.Keys)
		noted = append(noted, s)
	}
	if err != nil {
		return err
	}
	return p.dir.NoteSettings(noted)
}

var madeAgent = regexp.MustCompile(`^(worker-\d+|reviewer(-\d+)?)$`)

// noted returns what setup has changed. An earlier release took no notes, so there a team is known by the agents that it made.
func (p *planner) noted() ([]local.Setting, error) {
	noted, err := p.dir.Settings()
	if noted != nil || err != nil {
		return noted, err
	}
	now := p.settings()
	assume := func(path string, value any) {
		if found, _ := lookUp(now, keysOf(path)); value == nil {
			value = found
		}
		noted = append(noted, local.Setting{Keys: keysOf(path), Existed: 1, Value: value})
	}
	for _, id := range p.gateway.AgentIDs() {
		tools := p.gateway.Agents.Entries[id].Tools
		if madeAgent.MatchString(id) && tools.Profile != "" &&
			(p.have.WorkerAgentIDs[id] == id || slices.Contains(tools.Allow, "fleetmind_task_review")) {
			assume(at("agents.entries", id), nil)
		}
	}
	if noted == nil {
		return nil, nil
	}
	for _, pm := range p.have.PMAgentIDs {
		assume(at("agents.entries", pm, "tools", "alsoAllow"), []any{pluginID})
		assume(at("agents.entries", pm, "subagents", "delegationMode"), "suggest")
	}
	for _, channel := range slices.Sorted(maps.Keys(p.gateway.Channels)) {
		for _, agent := range p.have.PMAgentIDs {
			assume("bindings", []any{plain[any](catchAll(agent, channel))})
		}
	}
	assume("agents.defaults.skipBootstrap", true)
	assume(pluginEntry+".hooks.allowConversationAccess", true)
	for key := range strings.FieldsSeq("pmAgentIds workerAgentIds delegationEvents.agentIds terminalEvents.wakePm reviewerSenderIds maxTokensPerDay") {
		assume(ConfigPath+"."+key, nil)
	}
	for _, name := range slices.Sorted(maps.Keys(p.have.Repositories(p.dir))) {
		assume(at(ConfigPath+".projects", name, "repo"), nil)
	}
	return noted, nil
}

// serviceDefaults are what the host shows in a service's block that has nothing in it.
var serviceDefaults = object{"subjectPrefix": "fleetmind"}

// takeBack undoes one setting in a config, as far as it stands as setup left it.
func takeBack(config object, s local.Setting) {
	keys, value := s.Keys, s.Was
	now, found := lookUp(config, keys)
	list, isList := now.([]any)
	switch last := keys[len(keys)-1]; {
	case found < len(keys):
		return
	case isList && !reflect.DeepEqual(now, s.Value):
		had, added := plain[[]any](s.Was), plain[[]any](s.Value)
		has := func(list []any, item any) bool {
			return slices.ContainsFunc(list, func(other any) bool { return reflect.DeepEqual(other, item) })
		}
		if list = slices.DeleteFunc(
			list,
			func(item any) bool { return has(added, item) && !has(had, item) },
		); len(
			list,
		) > 0 {
			value = list
		}
	case last == "repo": // A project goes whole, and so does an agent, whatever has been added to it.
		keys, value = keys[:len(keys)-1], nil
	case !reflect.DeepEqual(now, s.Value) && !isAgent(keys):
		return
	}
	for n := len(keys); n > 0; n-- {
		parent, _ := lookUp(config, keys[:n-1])
		block := parent.(object)
		if block[keys[n-1]] = value; value == nil {
			delete(block, keys[n-1])
		}
		// A worker service with no agent would be a fault.
		idle := n > 1 && keys[n-2] == "delegationEvents" && block["agentIds"] == nil && block["agentId"] == nil
		empty := len(block) == 0 || reflect.DeepEqual(block, serviceDefaults)
		if value = nil; !idle && (!empty || n-1 <= s.Existed) {
			return
		}
	}
}

func isAgent(keys []string) bool {
	return len(keys) == 3 && keys[0] == "agents" && keys[1] == "entries"
}

// difference returns the patch that makes one config of another, in the host's form, where null deletes. It calls see for each change.
func difference(from, to object, path string, see func(path string, value any)) object {
	patch := object{}
	for _, key := range slices.Sorted(maps.Keys(from)) {
		was, isBlock := from[key].(object)
		if now, stays := to[key].(object); isBlock && stays {
			if inner := difference(was, now, at(path, key), see); len(inner) > 0 {
				patch[key] = inner
			}
		} else if !reflect.DeepEqual(from[key], to[key]) {
			patch[key] = to[key]
			see(strings.TrimPrefix(at(path, key), "."), to[key])
		}
	}
	return patch
}
