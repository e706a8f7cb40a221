package gateway

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/tools/internal/standin"
)

func TestStepThatFailsLeavesTheConfigAsItWas(t *testing.T) {
	for name, fail := range map[string]func(*testing.T, *Gateway) error{
		"the next config cannot be written": func(t *testing.T, g *Gateway) error {
			if err := os.Symlink(filepath.Join(g.Dir, "missing", "file"), g.configFile()+".next"); err != nil {
				t.Fatal(err)
			}
			return g.Configure(Config{"added": true})
		},
		"a plugin cannot be built": func(t *testing.T, g *Gateway) error {
			ended, cancel := context.WithCancel(t.Context())
			cancel()
			return g.Load(ended, "headcrab")
		},
		"there is no home for Claude Code's settings": func(_ *testing.T, g *Gateway) error {
			return g.UseRuntimes()
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := &Gateway{Dir: t.TempDir(), StateDir: t.TempDir(), Model: standin.NewModel()}
			defer g.Model.Close()
			want := Config{"kept": true}
			if err := g.Configure(want); err != nil {
				t.Fatal(err)
			}

			if err := fail(t, g); err == nil {
				t.Error("no error")
			}

			got, err := g.ReadConfig()
			if diff := cmp.Diff(want, got); err != nil || diff != "" {
				t.Error(err, diff)
			}
		})
	}
}
