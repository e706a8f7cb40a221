package confinement_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/core/confinement"
)

func TestMirrorsAreFoundInEachToolsOwnForm(t *testing.T) {
	env := []string{
		"GOPROXY=https://me:p,w@go.corp:8443/mod,https://second.corp|direct",
		"npm_config_registry=http://127.0.0.1:4873/",
		"DATABASE_URL=https://db.corp",
	}
	var settings []string
	for name, content := range map[string]string{
		".npmrc":             "\ufeff@our:registry=https://NPM.corp\r\nproxy=http://proxy.corp\r\n; registry=https://old.corp",
		".pip/pip.conf":      "[global]\nextra-index-url =\n    https://pip.corp/simple\n",
		".cargo/config.toml": "[source.our]\nregistry = 'sparse+https://cargo.corp/'\n",
		".config/uv/uv.toml": "[[index]]\nurl = \"https://uv.corp\"\n",
		".yarnrc.yml":        "npmRegistryServer: \"https://yarn.corp\"\n",
	} {
		kept, _ := confinement.MirrorSettings(content, confinement.MirrorFiles[name])
		settings = append(settings, kept)
	}
	want := strings.Fields(`127.0.0.1:4873 cargo.corp:443 go.corp:8443 npm.corp:443 pip.corp:443 second.corp:443
		uv.corp:443 yarn.corp:443`)
	if diff := cmp.Diff(want, confinement.Mirrors(env, settings)); diff != "" {
		t.Error(diff)
	}
}

func TestPersonsProxyComesFromTheirVariablesBeforeTheirFiles(t *testing.T) {
	const npmrc = "proxy=false\r\nhttps-proxy=\"http://file:3128\"\r\nnoproxy=corp\r\n"
	for _, c := range []struct {
		variables map[string]string
		want      confinement.Upstream
	}{
		{nil, confinement.Upstream{HTTP: "http://file:3128", HTTPS: "http://file:3128", Except: "corp"}},
		{map[string]string{"HTTPS_PROXY": "a", "no_proxy": "b"}, confinement.Upstream{HTTPS: "a", Except: "b"}},
		{map[string]string{"ALL_PROXY": "socks5://a"}, confinement.Upstream{HTTP: "socks5://a", HTTPS: "socks5://a"}},
	} {
		got := confinement.FindUpstream(func(name string) string { return c.variables[name] }, npmrc)
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%v: %s", c.variables, diff)
		}
	}
}

func TestOurProxyTakesThePlaceOfOneThatIsPassedOn(t *testing.T) {
	passed := []string{"ALL_PROXY=http://me:secret@corp", "JAVA_TOOL_OPTIONS=-Xmx1g"}
	env := strings.Join(confinement.WithProxy(passed, 99), "\n")
	if strings.Contains(env, "secret") || !strings.Contains(env, "JAVA_TOOL_OPTIONS=-Xmx1g -Dhttp.proxyHost") {
		t.Error(env)
	}
}

func FuzzMirrorSettingsKeepNoCredential(f *testing.F) {
	f.Add("registry=https://me:pass@mirror.example/\r\n")
	f.Fuzz(func(t *testing.T, content string) {
		kept, _ := confinement.MirrorSettings(content, confinement.MirrorFiles[".npmrc"])
		for _, mirror := range confinement.Mirrors(nil, []string{kept}) {
			if strings.ContainsAny(mirror, "@/ ") {
				t.Errorf("%q gives the mirror %q", content, mirror)
			}
		}
	})
}
