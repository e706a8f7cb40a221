package plugin

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/clawcrew/clawcrew/core/preset"
	"github.com/clawcrew/clawcrew/spawnagent/internal/handlers"
	"github.com/clawcrew/clawcrew/spawnagent/internal/presetfs"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

// where says which presets a command sees.
type where struct {
	Workspace string   `type:"existingdir" placeholder:"DIR" help:"The agent's workspace. Default: the default agent's under openclaw, and else the current folder."`
	PresetDir []string `sep:"none" placeholder:"DIR" help:"A further folder of presets, after those in presetDirs."`
}

// config is the plugin's, with the flags added.
func (w where) config(setup *bridge.Setup) (handlers.Config, error) {
	config, err := bridge.DecodeConfig[handlers.Config](setup)
	config.PresetDirs = append(config.PresetDirs, w.PresetDir...)
	return config, err
}

func (w where) workspace(setup *bridge.Setup) string {
	here, _ := os.Getwd() // Without one there is no workspace tier.
	return cmp.Or(w.Workspace, setup.WorkspaceDir, cmp.Or(hostFactsOf(setup).Workspaces...), here)
}

func (w where) catalog(setup *bridge.Setup) (*preset.Catalog, error) {
	config, err := w.config(setup)
	if err != nil {
		return nil, err
	}
	return new(presetfs.Library).Catalog(config.Places(setup).Roots(w.workspace(setup))...), nil
}

// format is the flag that every command has.
type format struct {
	JSON bool `help:"Print JSON."`
}

// print writes value as JSON, or else has text write a table.
func (f format) print(out io.Writer, value any, text func(row func(cells ...string))) error {
	if f.JSON {
		encoded, err := bridge.JSON(value)
		if err == nil {
			_, err = fmt.Fprintln(out, encoded.Text)
		}
		return err
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	text(func(cells ...string) {
		for i, cell := range cells {
			// A file's words must not move the cursor or colour the terminal.
			cells[i] = strings.Join(strings.FieldsFunc(cell, unicode.IsControl), " ")
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	})
	return table.Flush()
}

func describe(p preset.Problem) string {
	return fmt.Sprintf("%s:%d: %s: %s", p.File, p.Line, p.Severity, p.Message)
}

// report is a preset, and what comes of it.
type report struct {
	preset.Preset
	File    string   `json:"file"`
	Permits []string `json:"permits"`
	// WorkspaceTools are those of this plugin's that it permits.
	WorkspaceTools []string `json:"workspaceTools"`
}

func reportOf(entry *preset.Entry) report {
	own := slices.DeleteFunc(preset.WorkspaceTools(), func(tool string) bool { return !entry.Tools.Permits(tool) })
	return report{entry.Preset, entry.Path, entry.Tools.Permitted(), own}
}

type lint struct {
	format
	Paths []string `arg:"" name:"path" help:"Files or folders. Names must be unique within each folder."`
}

func (l *lint) Run(console *bridge.Console) error {
	presets, problems, errors := []report{}, []preset.Problem{}, 0
	for _, path := range l.Paths {
		catalog := presetfs.Inspect(path)
		for _, entry := range catalog.Usable() {
			presets = append(presets, reportOf(entry))
		}
		problems = append(problems, catalog.Problems...)
		errors += len(catalog.Errors())
	}
	err := l.print(console.Out, map[string]any{"presets": presets, "problems": problems}, func(row func(...string)) {
		for _, problem := range problems {
			row(describe(problem))
		}
		row(fmt.Sprintf("presets: %d, errors: %d, warnings: %d", len(presets), errors, len(problems)-errors))
	})
	if err == nil && errors > 0 {
		return bridge.ErrReported
	}
	return err
}

type list struct {
	format
	where
	Query []string `arg:"" optional:"" help:"Words that must all appear in a preset's name or description."`
}

func (l *list) Run(setup *bridge.Setup, console *bridge.Console) error {
	catalog, err := l.catalog(setup)
	if err != nil {
		return err
	}
	listing := handlers.ListAll(catalog, strings.Join(l.Query, " "))
	return l.print(console.Out, listing, func(row func(...string)) {
		row("NAME", "TIER", "DESCRIPTION")
		for _, agent := range listing.Agents {
			row(agent.Name, agent.Tier, fmt.Sprintf("%.100s", agent.Description))
		}
		for _, lower := range listing.Overridden {
			row(lower.Source + " is overridden by " + lower.By)
		}
		for _, problem := range slices.Concat(listing.NotOffered, listing.Errors) {
			row(describe(problem))
		}
	})
}

type show struct {
	format
	where
	Name string `arg:"" help:"The preset's name."`
}

func (s *show) Run(setup *bridge.Setup, console *bridge.Console) error {
	catalog, err := s.catalog(setup)
	if err != nil {
		return err
	}
	entry, err := catalog.Find(s.Name)
	if err != nil {
		return err
	}
	shown := struct {
		report
		Tier      string           `json:"tier"`
		Overrides []string         `json:"overrides"`
		Problems  []preset.Problem `json:"problems"`
	}{reportOf(entry), entry.Tier, []string{}, append([]preset.Problem{}, entry.Problems...)}
	for _, lower := range entry.Overrides {
		shown.Overrides = append(shown.Overrides, lower.Path)
	}
	return s.print(console.Out, shown, func(row func(...string)) {
		row("name", entry.Name)
		row("description", entry.Description)
		row("file", entry.Path+" ("+entry.Tier+")")
		for _, path := range shown.Overrides {
			row("overrides", path)
		}
		timeout := ""
		if entry.TimeoutSeconds != nil {
			timeout = strconv.Itoa(*entry.TimeoutSeconds)
		}
		for _, setting := range [][2]string{
			{"model", entry.Model}, {"thinking", entry.Thinking}, {"timeoutSeconds", timeout},
			{"mode", entry.Mode}, {"cleanup", entry.Cleanup}, {"sandbox", entry.Sandbox},
		} {
			row(setting[0], cmp.Or(setting[1], "(the host's default)"))
		}
		row("permits", cmp.Or(strings.Join(slices.Concat(shown.Permits, shown.WorkspaceTools), ", "), "(no core tool)"))
		row("other tools", otherTools(entry.Tools))
		if entry.Agents != nil {
			row("may spawn", cmp.Or(strings.Join(entry.Agents, ", "), "(nothing)"))
		}
		if entry.Confined {
			row("files", "only in its working folder")
		}
		for _, problem := range entry.Problems {
			row("warning", fmt.Sprintf("line %d: %s", problem.Line, problem.Message))
		}
	})
}

// otherTools says what a policy makes of the tools of plugins and MCP servers.
func otherTools(policy preset.Policy) string {
	others := func(names []string) []string {
		return slices.DeleteFunc(
			preset.BeyondCore(names),
			func(name string) bool { return slices.Contains(preset.WorkspaceTools(), name) },
		)
	}
	text := "all that the parent has"
	if policy.Allow != nil {
		text = cmp.Or(strings.Join(others(policy.Allow), ", "), "(none)")
	}
	if denied := others(policy.Deny); len(denied) > 0 {
		text += ", except " + strings.Join(denied, ", ")
	}
	return text
}
