package bridge

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/tools/bridge"
	"github.com/clawcrew/clawcrew/tools/internal/gateway"
)

// versionFields are those of a package.json that name the oldest host.
var versionFields = []string{"minHostVersion", "pluginApi"}

// loadForLaterHosts loads, for each field, an empty plugin with the probe's package.json and that one field raised.
func loadForLaterHosts(g *gateway.Gateway, probe string) error {
	generated, err := os.ReadFile(filepath.Join(probe, "package.json"))
	for _, field := range versionFields {
		id := "later-" + strings.ToLower(field)
		dir := g.PackageDir(id)
		manifest, _ := json.Marshal(
			gateway.Config{
				"id":           id,
				"activation":   gateway.Config{"onStartup": true},
				"configSchema": gateway.Config{"type": "object"},
			},
		)
		raised := strings.NewReplacer(field+`": ">=`+bridge.OldestHost, field+`": ">=2099.1.1`, "clawcrew/probe", "clawcrew/"+id).
			Replace(string(generated))
		err = cmp.Or(
			err,
			os.MkdirAll(dir, 0o755),
			os.WriteFile(filepath.Join(dir, "package.json"), []byte(raised), 0o644),
			os.WriteFile(filepath.Join(dir, "openclaw.plugin.json"), manifest, 0o644),
			os.WriteFile(
				filepath.Join(dir, "index.js"),
				fmt.Appendf(nil, "export default { id: %q, register() {} };", id),
				0o644,
			),
			g.LoadFolder(dir),
		)
	}
	return err
}

func checkVersionFields(t *testing.T, g *gateway.Gateway) {
	for _, field := range versionFields {
		id := "later-" + strings.ToLower(field)
		if !regexp.MustCompile(id+`.*requires.*2099\.1\.1`).MatchString(g.Console()) ||
			g.Log("loading "+id+" from") != nil {
			t.Errorf("the host did not refuse a plugin whose %s is too high: %q", field, g.Log(id))
		}
	}
}
