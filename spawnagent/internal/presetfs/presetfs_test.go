package presetfs

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/preset"
)

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func put(tb testing.TB, path, text string) {
	tb.Helper()
	must(tb, cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)))
}

func named(name string) string { return "---\nname: " + name + "\ntools: Read\n---\nWork." }

func names(catalog *preset.Catalog) string {
	var found []string
	for _, entry := range catalog.Usable() {
		found = append(found, entry.Name+"@"+entry.Tier)
	}
	return strings.Join(found, " ")
}

func TestTiersOverrideInOrder(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("HOME", filepath.Join(dir, "home"))
	for i, tier := range []string{"ws/.openclaw/subagents", "ws/.claude/agents", "home/agents", "state/subagents", "pkg/subagents"} {
		for _, name := range strings.Fields("a b c d e")[:i+1] {
			put(t, filepath.Join(dir, tier, "sub", name+".md"), named(name))
		}
	}
	places := Places{
		[]string{".claude/agents", "~/agents", ".openclaw/subagents/", "absent"},
		filepath.Join(dir, "state"),
		filepath.Join(dir, "pkg"),
	}
	catalog := new(Library).Catalog(places.Roots(filepath.Join(dir, "ws"))...)
	if got, want := names(
		catalog,
	), "a@workspace b@presetDirs[0] c@presetDirs[1] d@state e@bundled"; got != want ||
		len(catalog.Entries[0].Overrides) != 4 {
		t.Errorf("got %s, want %s; a overrides %d", got, want, len(catalog.Entries[0].Overrides))
	}
}

// collection is laid out as plugin collections are, in a folder that is itself named agents.
func collection(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "a [copy]", "agents")
	for path, name := range map[string]string{
		"plugins/one/agents/a.md": "a", "plugins/one/agents/commands/b.md": "b", "plugins/two/agents/c.md": "c", "plugins/two/agents/a.md": "again",
		"plugins/one/commands/d.md": "command", "plugins/one/commands/git/e.md": "nested", "plugins/one/skills/f/SKILL.md": "skill",
		"plugins/one/skills/f/references/g.md": "reference", "plugins/two/loose/SKILL.md": "loose", "plugins/two/loose/more.md": "more",
		"plugins/two/h.prompt.md": "prompt", "plugins/node_modules/agents/i.md": "vendored",
	} {
		put(t, filepath.Join(dir, path), named(name))
	}
	put(t, filepath.Join(dir, "plugins/README.txt"), "Read me.")
	put(t, filepath.Join(dir, "plugins/two/tool.md"), "---\ndescription: Runs it\n---\nRun $ARGUMENTS.")
	put(t, filepath.Join(dir, "plugins/two/plugin.json"), `{"name": "two", "description": "A plugin"}`)
	put(t, filepath.Join(dir, "plugins/two/big.json"), strings.Repeat(" ", maxSize+1))
	return dir
}

func TestSkillsAndSlashCommandsAreNoPresets(t *testing.T) {
	dir := collection(t)
	if catalog := Inspect(dir); names(catalog) != "a@ again@ b@ c@" || catalog.Problems != nil {
		t.Errorf("got %s, with %v", names(catalog), catalog.Problems)
	}
	for _, path := range []string{"commands", "commands/d.md", "skills/f/SKILL.md"} {
		if catalog := Inspect(filepath.Join(dir, "plugins/one", path)); catalog.Entries != nil {
			t.Errorf("%s gives %s", path, names(catalog))
		}
	}
}

func TestPresetDirsTakeGlobs(t *testing.T) {
	dir := collection(t)
	put(t, filepath.Join(dir, "plugins/two/agents/a.md"), named("a"))
	must(t, os.Symlink(".", filepath.Join(dir, "loop")))
	put(t, filepath.Join(dir, "odd[1]/j.md"), named("j"))
	for glob, want := range map[string]string{
		"plugins/*/agents": "a b c", "**/agents": "a b c", "plugins/{two,absent}/agents/": "a c", "plugins/*/agents/c.md": "c",
		"plugins/one/*": "a b", "absent/*": "", "odd[1]": "j", "plugins/[": "",
	} {
		catalog := new(Library).Catalog(Places{PresetDirs: []string{glob}}.Roots(dir)...)
		if got := strings.ReplaceAll(
			names(catalog),
			"@presetDirs[0]",
			"",
		); got != want ||
			(catalog.Problems != nil) != (glob == "plugins/[") {
			t.Errorf("%s gives %q, with %v; want %q", glob, got, catalog.Problems, want)
		}
		if a, _ := catalog.Find("a"); want == "a b c" && (!strings.Contains(a.Path, "one") || len(a.Overrides) != 1) {
			t.Errorf("%s: %s wins, over %d", glob, a.Path, len(a.Overrides))
		}
	}
}

func TestLinksAreFollowedAndLoopsEnd(t *testing.T) {
	root, outside := t.TempDir(), t.TempDir()
	put(t, filepath.Join(root, "a.md"), named("a"))
	put(t, filepath.Join(root, "._a.md"), "\x00")
	put(t, filepath.Join(outside, "dir", "b.MD"), named("b"))
	put(t, filepath.Join(outside, "c.txt"), named("c"))
	for link, target := range map[string]string{
		"again.md": "a.md", "loop": ".", "dir": filepath.Join(outside, "dir"), "c.md": filepath.Join(outside, "c.txt"), "dir2": "dir", "gone.md": "nowhere",
	} {
		must(t, os.Symlink(target, filepath.Join(root, link)))
	}
	catalog := new(Library).Catalog(Root{Tier: "t", Dir: root})
	if errs := catalog.Errors(); names(catalog) != "a@t b@t c@t" || len(errs) != 1 ||
		filepath.Base(errs[0].File) != "gone.md" {
		t.Errorf("got %s, with %v", names(catalog), errs)
	}
}

func TestAnEditShowsAtOnceEvenWithTheSameSizeAndTime(t *testing.T) {
	root := Root{Tier: "t", Dir: t.TempDir()}
	path := filepath.Join(root.Dir, "a.md")
	var library Library
	for _, at := range []time.Time{time.Now(), time.Now().Add(-time.Hour)} {
		for _, name := range []string{"one", "two", "six"} {
			put(t, path+".new", named(name))
			must(t, cmp.Or(os.Chtimes(path+".new", at, at), os.Rename(path+".new", path)))
			for range 3 {
				if got := names(library.Catalog(root)); got != name+"@t" {
					t.Fatalf("got %s, want %s", got, name)
				}
			}
		}
	}
	put(t, path, named("ten"))
	if entry, prompt, err := library.Load("TEN", root); err != nil || entry.Name != "ten" || prompt != "Work." {
		t.Errorf("got %v, %q, %v", entry, prompt, err)
	}
	must(t, os.Remove(path))
	if got := names(library.Catalog(root)); got != "" {
		t.Errorf("a removed file gives %s", got)
	}
}

// refuses checks that what lies in upper keeps a lower tier's reviewer from running.
func refuses(t *testing.T, upper, want string) {
	t.Helper()
	lower := t.TempDir()
	put(t, filepath.Join(lower, "reviewer.md"), named("reviewer"))
	if _, _, err := new(
		Library,
	).Load("reviewer", Root{Tier: "upper", Dir: upper}, Root{Tier: "lower", Dir: lower}); !strings.Contains(
		fmt.Sprint(err),
		want,
	) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestSizeLimit(t *testing.T) {
	root := t.TempDir()
	full := named("reviewer") + strings.Repeat("x", maxSize-len(named("reviewer")))
	put(t, filepath.Join(root, "reviewer.md"), full)
	if got := names(Inspect(root)); got != "reviewer@" {
		t.Errorf("a file at the limit gives %q", got)
	}
	put(t, filepath.Join(root, "reviewer.md"), full+"x")
	refuses(t, root, "1 MiB")
}

func TestDepthLimit(t *testing.T) {
	root := t.TempDir()
	put(t, filepath.Join(root, strings.Repeat("d/", maxDepth), "a.md"), named("a"))
	if catalog := Inspect(root); names(catalog) != "a@" || len(catalog.Problems) > 0 {
		t.Errorf("at the limit: %s, %v", names(catalog), catalog.Problems)
	}
	put(t, filepath.Join(root, strings.Repeat("d/", maxDepth+1), "reviewer.md"), named("reviewer"))
	refuses(t, root, "more than 8 deep")
}

func TestCountLimit(t *testing.T) {
	root := t.TempDir()
	put(t, filepath.Join(root, "0.md"), "Prose.")
	for i := 1; i < maxFiles; i++ {
		must(t, os.Link(filepath.Join(root, "0.md"), filepath.Join(root, fmt.Sprint(i, ".md"))))
	}
	if paths, unread := walk(root); len(paths) != maxFiles || unread != nil {
		t.Errorf("at the limit: %d files, %v", len(paths), unread)
	}
	put(t, filepath.Join(root, "more.md"), "Prose.")
	refuses(t, root, "10,000")
}

// The targets: 1,000 presets cold in 200 ms and unchanged in 20 ms, and 10,000 in at most 12 times that.
func BenchmarkCatalog(b *testing.B) {
	const text = "---\nname: agent-%d\ndescription: Use this agent when a change needs a second look at its design, tests and failure modes.\n" +
		"tools: Read, Write, Edit, Bash, Glob, Grep\nmodel: sonnet\n---\n%s"
	prompt, old := strings.Repeat(
		"Check each claim against the code before you report it.\n",
		120,
	), time.Now().
		Add(-time.Hour)
	for _, count := range []int{1000, 10_000} {
		root := Root{Tier: "t", Dir: b.TempDir()}
		for i := range count {
			path := filepath.Join(root.Dir, fmt.Sprint(i%20), fmt.Sprint(i, ".md"))
			put(b, path, fmt.Sprintf(text, i, prompt))
			must(b, os.Chtimes(path, old, old))
		}
		warm := new(Library)
		warm.Catalog(root)
		warm.Catalog(root)
		for _, state := range []struct {
			name    string
			library func() *Library
		}{{"cold", func() *Library { return new(Library) }}, {"unchanged", func() *Library { return warm }}} {
			b.Run(fmt.Sprintf("%s/presets=%d", state.name, count), func(b *testing.B) {
				for b.Loop() {
					if found := len(state.library().Catalog(root).Usable()); found != count {
						b.Fatalf("found %d", found)
					}
				}
				b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N), "ms")
			})
		}
	}
}
