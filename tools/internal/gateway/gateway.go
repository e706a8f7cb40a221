// Package gateway runs a real, throwaway OpenClaw gateway on loopback, with a
// home and a state folder of its own, for the demo, the tests and the benchmarks.
package gateway

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"

	"github.com/clawcrew/clawcrew/tools/internal/pack"
	"github.com/clawcrew/clawcrew/tools/internal/standin"
	"github.com/clawcrew/clawcrew/tools/internal/toolchain"
	"github.com/clawcrew/clawcrew/tools/internal/workspace"
)

// Gateway is one gateway and the stand-ins around it.
type Gateway struct {
	// Dir holds everything. StateDir, Workspace (the default one) and the packages are in it.
	Dir, StateDir, Workspace string
	// Env is the whole environment of the gateway and of its commands. Add to it before Start.
	Env []string

	// Model serves "mock/parent", the default, and "mock/other".
	Model    *standin.Model
	Telegram *standin.Telegram
	Slack    *standin.Slack

	node, modules string
	port          int
	process       *process
	log           parsedLog
}

const token = "synthetic-gateway-token"

// New prepares a gateway with no plugin and no channel, and does not start it.
func New(ctx context.Context) (*Gateway, error) { return NewOn(ctx, toolchain.Host) }

// NewOn is New on the host that a function fetches.
func NewOn(ctx context.Context, fetchHost func(context.Context) (string, error)) (*Gateway, error) {
	node, err := toolchain.Node(ctx)
	if err != nil {
		return nil, err
	}
	modules, err := fetchHost(ctx)
	if err != nil {
		return nil, err
	}
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "clawcrew-")
	if err != nil {
		return nil, fmt.Errorf("make a folder for the gateway: %w", err)
	}
	g := &Gateway{
		Dir:       dir,
		StateDir:  filepath.Join(dir, "state"),
		Workspace: filepath.Join(dir, "workspace"),
		Model:     standin.NewModel(),
		Telegram:  standin.NewTelegram(),
		Slack:     standin.NewSlack(),
		node:      node,
		modules:   modules,
		port:      port,
	}
	g.Env = g.environment()
	if err := g.makeFiles(); err != nil {
		return nil, errors.Join(err, g.Close())
	}
	return g, nil
}

func (g *Gateway) makeFiles() error {
	for _, folder := range []string{g.StateDir, g.Workspace, filepath.Join(g.Dir, "home"), filepath.Join(g.Dir, "tmp")} {
		if err := os.Mkdir(folder, 0o700); err != nil {
			return fmt.Errorf("make the gateway's folders: %w", err)
		}
	}
	return g.Configure(g.baseConfig())
}

// environment inherits nothing but PATH, so that no key or setting of the user's gets in.
func (g *Gateway) environment() []string {
	return []string{
		// Ours comes first, since the user's own openclaw may lie beside their node.
		toolchain.PathWith(filepath.Join(g.modules, ".bin"), g.node),
		"HOME=" + filepath.Join(g.Dir, "home"),
		"TMPDIR=" + filepath.Join(g.Dir, "tmp"),
		"OPENCLAW_STATE_DIR=" + g.StateDir,
		"OPENCLAW_DISABLE_BONJOUR=1",
		"OPENCLAW_NO_AUTO_UPDATE=1",
		"NO_COLOR=1",
		// One process, so that a signal reaches the gateway itself.
		"OPENCLAW_NO_RESPAWN=1",
		"OPENCLAW_PACKAGED_COMPILE_CACHE_RESPAWNED=1",
		"NODE_COMPILE_CACHE=" + filepath.Join(filepath.Dir(g.modules), "compile-cache"),
		// The host installs what it finds missing.
		"npm_config_offline=true",
		"npm_config_update_notifier=false",
		// Nothing listens on this endpoint: a test that wants AWS names its own.
		"AWS_ENDPOINT_URL=http://127.0.0.1:1",
		"AWS_EC2_METADATA_DISABLED=true",
		"AWS_ACCESS_KEY_ID=synthetic",
		"AWS_SECRET_ACCESS_KEY=synthetic",
	}
}

func (g *Gateway) baseConfig() Config {
	model := func(id string) Config {
		return Config{"id": id, "name": id, "contextWindow": 2_000_000, "maxTokens": 4096}
	}
	return Config{
		"gateway.mode": "local",
		"gateway.bind": "loopback",
		"gateway.port": g.port,
		"gateway.auth": Config{"mode": "token", "token": token},
		"gateway.http.endpoints.chatCompletions.enabled": true,
		"gateway.controlUi.enabled":                      false,
		"update.checkOnStart":                            false,
		"logging":                                        Config{"file": g.logFile(), "level": "debug"},
		"models.catalogRefresh.enabled":                  false,
		"models.providers.mock": Config{
			"baseUrl": g.Model.URL + "/v1", "apiKey": "synthetic", "api": "openai-completions",
			"models": []Config{model("parent"), model("other")},
		},
		"agents.defaults": Config{
			"model": Config{"primary": "mock/parent"}, "skipBootstrap": true,
			"workspace": g.Workspace, "heartbeat": Config{"every": "0m"},
		},
		// Pruning starts a thread again at each write to a new agent's sessions, which takes seconds.
		"session.maintenance.mode": "warn",
		// No test needs skills, which the host would read, watch and review for each agent.
		"skills": Config{
			"allowBundled": []string{"none"},
			"load":         Config{"watch": false},
			"workshop":     Config{"autonomous": Config{"mode": "off"}},
		},
		// Bundled plugins that only make a start slower.
		"plugins.slots.memory": "none",
		"plugins.deny": []string{
			"anthropic", "browser", "canvas", "cua-computer", "device-pair", "file-transfer", "geolocation",
			"github", "linux-node", "ollama", "openai", "talk-voice", "xai",
		},
	}
}

// Load packs plugins of this checkout into [Gateway.PackageDir] and has the
// gateway load them from there, which is quicker than installing them. They get
// no grant and no config.
func (g *Gateway) Load(ctx context.Context, modules ...string) error {
	plugins, err := workspace.Plugins(modules...)
	if err != nil {
		return err
	}
	for _, plugin := range plugins {
		dir := g.PackageDir(plugin.Module)
		if err := pack.Folder(ctx, plugin, pack.Native, dir); err != nil {
			return err
		}
		if err := g.LoadFolder(dir); err != nil {
			return err
		}
	}
	return nil
}

// PackageDir returns where Load puts a module's package.
func (g *Gateway) PackageDir(module string) string { return filepath.Join(g.Dir, "packages", module) }

// LoadFolder has the gateway load the package in dir.
func (g *Gateway) LoadFolder(dir string) error {
	manifest, err := workspace.ReadManifest(dir)
	if err != nil {
		return err
	}
	config, err := g.ReadConfig()
	if err != nil {
		return err
	}
	paths, _ := config.Get("plugins.load.paths").([]any)
	return g.Configure(Config{
		"plugins.load.paths":                          append(paths, dir),
		"plugins.entries." + manifest.ID + ".enabled": true,
	})
}

// UseTelegram turns on the host's Telegram channel, for DMs from the users.
func (g *Gateway) UseTelegram(users ...string) error {
	return g.Configure(Config{"channels.telegram": g.Telegram.Channel(users...)})
}

// UseSlack turns on the host's Slack channel, for the users.
func (g *Gateway) UseSlack(users ...string) error {
	g.Env = append(g.Env, "SLACK_API_URL="+g.Slack.URL+"/api/")
	g.Slack.Events = fmt.Sprintf("http://127.0.0.1:%d/slack/events", g.port)
	return g.Configure(Config{"channels.slack": g.Slack.Channel(users...)})
}

// Close stops the gateway and removes all that it made.
func (g *Gateway) Close() error {
	g.Kill()
	for _, server := range []*httptest.Server{g.Model.Server, g.Telegram.Server, g.Slack.Server} {
		server.CloseClientConnections()
		server.Close()
	}
	waitErr := standin.Until(context.Background(), "the plugins' processes to end", func() bool {
		pids, err := g.Processes("")
		return err != nil || len(pids) == 0
	})
	// The files go even if a process lingers.
	removeErr := os.RemoveAll(g.Dir)
	return errors.Join(waitErr, removeErr)
}

func freePort() (int, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, fmt.Errorf("finding a free port: %w", err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port, nil
}
