package bridge

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/clawcrew/clawcrew/tools/bridge"
	"github.com/clawcrew/clawcrew/tools/internal/gateway"
)

// versionFields are those of a package.json that name the oldest host.
var versionFields = []string{"minHostVersion", "pluginApi"}

// loadForLaterHosts loads, for each field, an empty plugin with the probe's package.json and that one field raised.
func loadForLaterHosts(g *gateway.Gateway, probe string) error {
	generated, err := os.ReadFile(filepath.Join(probe, "package.json"))
	if err != nil {
		return err
	}
	for _, field := range versionFields {
		id := "later-" + strings.ToLower(field)
		manifest, _ := json.Marshal(gateway.Config{
			"id":           id,
			"activation":   gateway.Config{"onStartup": true},
			"configSchema": gateway.Config{"type": "object"},
		})
		raised := strings.ReplaceAll(string(generated), field+`": ">=`+bridge.OldestHost, field+`": ">=2099.1.1`)
		files := fstest.MapFS{
			"package.json":         {Data: []byte(strings.ReplaceAll(raised, "clawcrew/probe", "clawcrew/"+id))},
			"openclaw.plugin.json": {Data: manifest},
			"index.js":             {Data: fmt.Appendf(nil, "export default { id: %q, register() {} };", id)},
		}
		if err := os.CopyFS(g.PackageDir(id), files); err != nil {
			return err
		}
		if err := g.LoadFolder(g.PackageDir(id)); err != nil {
			return err
		}
	}
	return nil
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
