package handlers

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/fold"
	"github.com/clawcrew/clawcrew/core/preset"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

const (
	// descriptionBudget bounds the description of spawn_agent, in bytes.
	descriptionBudget = 2000
	// maxAsked bounds the MCP tools that each turn is asked about.
	maxAsked = 500
	// maxProblems bounds each of the lists that come beside a page of presets.
	maxProblems = 20
)

// ListParams are those of agent_presets_list.
type ListParams struct {
	Query  string `json:"query,omitempty" jsonschema:"Words that must all appear in a preset's name or description."`
	Limit  int    `json:"limit,omitempty" min:"1" max:"100" default:"25" jsonschema:"How many presets to return."`
	Offset int    `json:"offset,omitempty" min:"0" jsonschema:"How many to skip."`
}

// Listing is the presets as a model or a script sees them.
type Listing struct {
	Agents []Listed `json:"agents"`
	// Total counts the presets that match, and Omitted those of them that are not shown.
	Total         int              `json:"total"`
	Omitted       int              `json:"omitted"`
	NextOffset    int              `json:"nextOffset,omitempty"`
	Errors        []preset.Problem `json:"errors"`
	ErrorsOmitted int              `json:"errorsOmitted,omitempty"`
	// NotOffered are the files that are switched off, or in a format that is not read.
	NotOffered        []preset.Problem `json:"notOffered,omitempty"`
	NotOfferedOmitted int              `json:"notOfferedOmitted,omitempty"`
	Overridden        []Overridden     `json:"overridden"`
	OverriddenOmitted int              `json:"overriddenOmitted,omitempty"`
}

// Listed is a preset that can be spawned.
type Listed struct {
	preset.Preset
	Source string `json:"source"`
	Tier   string `json:"tier"`
}

// Overridden is a file that a higher tier's has replaced.
type Overridden struct {
	Name   string `json:"name"`
	Source string `json:"source"`
	By     string `json:"by"`
}

// ListAll gives the whole of what matches a query, those that match by name first.
func ListAll(catalog *preset.Catalog, query string) Listing {
	words := strings.Fields(fold.Text(query))
	holds := func(text string) bool {
		if len(words) == 0 {
			return true
		}
		folded := fold.Text(text)
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(folded, word) })
	}
	listing := Listing{Agents: []Listed{}, Overridden: []Overridden{}, NotOffered: catalog.NotOffered()}
	var described []Listed
	for _, entry := range catalog.Entries {
		listed := Listed{entry.Preset, entry.Path, entry.Tier}
		switch {
		case entry.Obstacle() != nil:
		case holds(entry.Name):
			listing.Agents = append(listing.Agents, listed)
		case holds(entry.Name + " " + entry.Description):
			described = append(described, listed)
		}
		for _, lower := range entry.Overrides {
			if holds(lower.Name + " " + entry.Description) {
				listing.Overridden = append(listing.Overridden, Overridden{lower.Name, lower.Path, entry.Path})
			}
		}
	}
	listing.Agents = append(listing.Agents, described...)
	listing.Total = len(listing.Agents)
	// Errors are listed whatever the query, as a broken file may be the one that is sought.
	errors := catalog.Errors()
	others := slices.DeleteFunc(slices.Clone(errors), func(p preset.Problem) bool { return holds(p.File) })
	listing.Errors = append(slices.DeleteFunc(errors, func(p preset.Problem) bool { return !holds(p.File) }), others...)
	return listing
}

// List is the agent_presets_list tool.
func (h *Handlers) List(ctx context.Context, _ struct{}, params ListParams) (bridge.Result, error) {
	folders, err := h.folders(ctx)
	if err != nil {
		return bridge.Result{}, err
	}
	page := ListAll(h.library.Catalog(h.roots(folders)...), params.Query)
	var left int
	if page.Agents, left = head(page.Agents[min(params.Offset, page.Total):], params.Limit); left > 0 {
		page.NextOffset = params.Offset + params.Limit
	}
	page.Omitted = page.Total - len(page.Agents)
	page.Errors, page.ErrorsOmitted = head(page.Errors, maxProblems)
	page.NotOffered, page.NotOfferedOmitted = head(page.NotOffered, maxProblems)
	page.Overridden, page.OverriddenOmitted = head(page.Overridden, maxProblems)
	for i := range page.Agents {
		page.Agents[i].Description = clip(page.Agents[i].Description, 400)
	}
	for i := range page.Errors {
		page.Errors[i].Message = clip(page.Errors[i].Message, 600)
	}
	return bridge.JSON(page)
}

func head[T any](all []T, n int) (first []T, left int) {
	n = min(n, len(all))
	return all[:n], len(all) - n
}

// Overview is what index.js needs at the start of a turn.
type Overview struct {
	// Description is that of spawn_agent.
	Description string `json:"description"`
	// Tools are the names to ask the host about, beside those of plugins' tools.
	Tools []string `json:"tools"`
}

// BareOverview names no preset.
func BareOverview() Overview {
	return Overview{
		Description: "Start a subagent from a preset, which sets its prompt, model and tool limits. It works in the background, " +
			"and its result arrives as a later message. " + ListTool + " searches the presets.",
		Tools: preset.CoreTools(),
	}
}

// BuildOverview gives the overview for a workspace.
func (h *Handlers) BuildOverview(_ context.Context, folders Folders, _ struct{}) (*Overview, error) {
	usable := h.library.Catalog(h.roots(folders)...).Usable()
	overview := BareOverview()
	overview.Description += describe(usable, descriptionBudget-len(overview.Description))
	var named []string
	for _, entry := range usable {
		named = append(named, entry.Tools.NamedMCP()...)
	}
	slices.Sort(named)
	named, _ = head(slices.Compact(named), maxAsked)
	overview.Tools = append(overview.Tools, named...)
	return &overview, nil
}

// describe names the presets within a budget: with a few words on each if all
// fit, and else as many names as do.
func describe(entries []*preset.Entry, budget int) string {
	if len(entries) == 0 {
		return ""
	}
	text := "\nPresets:"
	for _, entry := range entries {
		if text += "\n- " + entry.Name; entry.Description != "" {
			text += ": " + clip(oneLine(entry.Description), 100)
		}
		if len(text) > budget {
			break
		}
	}
	if len(text) <= budget {
		return text
	}
	text = "\nPresets: "
	for i, entry := range entries {
		if len(text)+len(entry.Name)+len(", and 1000000 more") > budget {
			return text + fmt.Sprintf("and %d more", len(entries)-i)
		}
		text += entry.Name + ", "
	}
	return strings.TrimSuffix(text, ", ")
}
