package confinement

import (
	"regexp"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/network"
)

// MirrorFiles lists the files in the home folder that tell tools of mirrors. Each pattern matches the lines that do
// so. A line that names a proxy is not among them, because a cell has one of its own.
var MirrorFiles = map[string]*regexp.Regexp{
	".npmrc":                             npmMirror,
	".yarnrc":                            yarnMirror,
	".yarnrc.yml":                        yarnMirror,
	".config/go/env":                     goMirror,
	"Library/Application Support/go/env": goMirror,
	".config/pip/pip.conf":               pipMirror,
	".pip/pip.conf":                      pipMirror,
	"Library/Application Support/pip/pip.conf": pipMirror,
	".config/uv/uv.toml":                       uvMirror,
	".cargo/config.toml":                       cargoMirror,
}

// SystemMirrorFiles are like MirrorFiles, but every command reads them where they are.
var SystemMirrorFiles = map[string]*regexp.Regexp{
	"/etc/npmrc":           npmMirror,
	"/usr/etc/npmrc":       npmMirror,
	"/usr/local/etc/npmrc": npmMirror,
	"/etc/pip.conf":        pipMirror,
	"/etc/uv/uv.toml":      uvMirror,
}

// mirrorVariables name mirrors, and every command gets them.
var mirrorVariables = strings.Fields(`GOPROXY GOSUMDB NPM_CONFIG_REGISTRY COREPACK_NPM_REGISTRY YARN_NPM_REGISTRY_SERVER
	PIP_INDEX_URL PIP_EXTRA_INDEX_URL UV_DEFAULT_INDEX UV_INDEX_URL`)

var (
	goMirror    = regexp.MustCompile(`^GO(PROXY|SUMDB|NOSUMDB|NOPROXY|PRIVATE|INSECURE)=`)
	npmMirror   = regexp.MustCompile(`^\s*((@[\w.-]+:)?registry|cafile|strict-ssl)\s*=`)
	yarnMirror  = regexp.MustCompile(`^(registry |npmRegistryServer:)`)
	cargoMirror = regexp.MustCompile(`^\s*(\[|(replace-with|registry|index|cainfo)\s*=)`)
	uvMirror    = regexp.MustCompile(`^\s*(\[|(index-url|url|name|default|explicit|native-tls)\s*=)`)
	// A value of pip's may go on in indented lines.
	pipMirror  = regexp.MustCompile(`^(\[|((extra-)?index[-_]url|trusted[-_]host|cert)\s*[=:]|\s+https?://)`)
	credential = regexp.MustCompile(`://[^/\s]*@`)
	certLine   = regexp.MustCompile(`(?m)^\s*(?:cafile|cert|cainfo)\s*[=:]\s*"?([^"\r\n]+?)"?\s*$`)
	webAddress = regexp.MustCompile(`(?i)https?://[^/\s"',|<]+`)
)

// MirrorSettings returns the lines of one of MirrorFiles that a command gets, without any user name or
// password. It also returns the files of certificates that those lines name.
func MirrorSettings(text string, lines *regexp.Regexp) (kept string, certificates []string) {
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		if lines.MatchString(line) {
			kept += credential.ReplaceAllString(strings.TrimRight(line, "\r\n"), "://") + "\n"
		}
	}
	for _, found := range certLine.FindAllStringSubmatch(kept, -1) {
		certificates = append(certificates, found[1])
	}
	return kept, certificates
}

// Mirrors returns the hosts that some variables and some results of MirrorSettings name, as entries with a port.
func Mirrors(env, settings []string) []string {
	texts := slices.Clone(settings)
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if slices.Contains(mirrorVariables, strings.ToUpper(name)) {
			texts = append(texts, value)
		}
	}
	var mirrors []string
	withoutCredentials := credential.ReplaceAllString(strings.Join(texts, "\n"), "://")
	for _, address := range webAddress.FindAllString(withoutCredentials, -1) {
		if target, err := network.TargetOf(address); err == nil {
			mirrors = append(mirrors, target.HostPort())
		}
	}
	slices.Sort(mirrors)
	return slices.Compact(mirrors)
}

var secretWords = regexp.MustCompile(`(?i)token|passw|secret|credential|key|\benv\b`)

// MayHoldSecret reports whether a tool's config has a credential, or variables of its own.
func MayHoldSecret(config string) bool {
	return secretWords.MatchString(config) || credential.MatchString(config)
}
