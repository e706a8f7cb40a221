package changeset_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/changeset"
)

func text(s string) changeset.Version {
	return changeset.Version{Exists: true, Size: int64(len(s)), Text: s}
}

const header = "-----BEGIN OPENSSH PRIVATE" + " KEY-----"

func TestStraysAreFoundByNameSizeAndText(t *testing.T) {
	var none changeset.Version
	large := changeset.Version{Exists: true, Size: changeset.MaxFileSize + 1}
	for _, c := range []struct {
		file          string
		before, after changeset.Version
		want          string
	}{
		{".env", none, text(""), ".env"},
		{"api/.ENV.production", none, text(""), "api/.ENV.production"},
		{"prod.env", none, text(""), "prod.env"},
		{".env.example", none, text(""), ""},
		{"sample.env", none, text(""), ""},
		{".envrc", none, text(""), ""},
		{".env", text("A=1"), text("A=2"), ""},
		{"id_ed25519", none, text(""), "id_ed25519"},
		{"id_ed25519.pub", none, text(""), ""},
		{"deploy", none, text(header + "\r\nAAAA"), "deploy"},
		{"account.json", text("{}"), text(`{"key": "` + header + `\nAAAA"}`), "account.json"},
		{"parse.go", none, text(`const begin = "` + header + `"` + "\n"), ""},
		{"web/node_modules/a/node_modules/b/index.js", none, text(""), "web/node_modules/"},
		{"my_node_modules/a.js", none, text(""), ""},
		{"data.bin", text("small"), large, "data.bin"},
		{"data.bin", large, large, ""},
		{"a.txt", text("a"), text("<<<<<<< HEAD\r\na\r\n=======\r\nb\r\n>>>>>>> theirs\r\n"), "a.txt"},
		{"a.rst", none, text("Heading\n=======\n"), ""},
	} {
		if got, _ := changeset.FindStray(c.file, c.before, c.after); got.Path != c.want {
			t.Errorf("%s: got %+v, want %q", c.file, got, c.want)
		}
	}
}

var (
	paths = rapid.Map(
		rapid.SliceOfN(
			rapid.SampledFrom([]string{"src", "build", "node_modules", ".env", "a.o", "b.c", "id_rsa"}),
			1,
			4,
		),
		func(parts []string) string { return strings.Join(parts, "/") },
	)
	texts = rapid.Map(
		rapid.SliceOfN(rapid.SampledFrom([]string{"plain", "<<<<<<< ours", ">>>>>>> theirs", header}), 0, 4),
		func(lines []string) string { return strings.Join(lines, "\n") + "\n" },
	)
)

func TestStrayIsOnlyWhatAChangeBringsAndSuspectFindsItsText(t *testing.T) {
	suspect := regexp.MustCompilePOSIX(changeset.Suspect)
	rapid.Check(t, func(t *rapid.T) {
		file, before, after := paths.Draw(t, "file"), text(texts.Draw(t, "before")), text(texts.Draw(t, "after"))
		_, unchanged := changeset.FindStray(file, after, after)
		_, removed := changeset.FindStray(file, before, changeset.Version{})
		_, edited := changeset.FindStray(file, before, after)
		added, isStray := changeset.FindStray(file, changeset.Version{}, after)
		if unchanged || removed || edited && !suspect.MatchString(after.Text) ||
			isStray && !changeset.Covers([]changeset.Stray{added}, file) {
			t.Fatal(unchanged, removed, edited, added)
		}
	})
}

func TestProductsHoldWhatWasMadeAndNoSourceBesideIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		made, file := rapid.SliceOf(paths).Draw(t, "made"), paths.Draw(t, "file")
		got := changeset.NewProducts(made, func(string) bool { return true }).Has(file)
		if exact := slices.Contains(made, file); exact && !got || got && !exact && !strings.HasSuffix(file, ".o") {
			t.Fatal(got)
		}
	})
	p := changeset.NewProducts(
		[]string{"calc.o", "target/debug/calc", "docs/api.md", "build/out"},
		func(folder string) bool { return folder == "build" },
	)
	for file, want := range map[string]bool{"lib/new.o": true, "target/release/x": true, "docs/guide.md": false, "build/make.sh": false, "new.class": false} {
		if p.Has(file) != want {
			t.Errorf("%s: want %v", file, want)
		}
	}
}

func TestLitterIsTheHostsAndPythonsAlone(t *testing.T) {
	for file, want := range map[string]bool{
		"memory/2026-12-29.md": true, "pkg/__pycache__/a.pyc": true, "SOUL.md": true,
		"memory/design.md": false, "docs/memory/2026-12-29.md": false, "AGENTS.md": false,
	} {
		if changeset.IsLitter(file, func() string { return "# SOUL.md - Who You Are\n" }) != want {
			t.Errorf("%s: want %v", file, want)
		}
	}
}
