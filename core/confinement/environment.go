package confinement

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Certificates are the variables that name files of trusted certificates.
var Certificates = []string{
	"SSL_CERT_FILE",
	"SSL_CERT_DIR",
	"NIX_SSL_CERT_FILE",
	"NODE_EXTRA_CA_CERTS",
	"NPM_CONFIG_CAFILE",
	"REQUESTS_CA_BUNDLE",
	"PIP_CERT",
	"CURL_CA_BUNDLE",
	"GIT_SSL_CAINFO",
	"CARGO_HTTP_CAINFO",
}

// ToolHomes are the variables that say where a toolchain is, each with its usual place in the home folder.
var ToolHomes = map[string]string{"RUSTUP_HOME": ".rustup", "GOROOT": "", "JAVA_HOME": "", "DOTNET_ROOT": ""}

// alwaysPassed lists the other variables that every command gets: the user, the locale, proxies and
// package mirrors. None of them holds a secret of the gateway's.
var alwaysPassed = strings.Fields(`USER LOGNAME SHELL LANG LC_ALL TZ PYENV_ROOT PYENV_VERSION RUSTUP_TOOLCHAIN
	HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY NODE_USE_SYSTEM_CA UV_NATIVE_TLS
	GOPROXY GOSUMDB GONOSUMDB GONOPROXY GOPRIVATE GOINSECURE GOTOOLCHAIN
	NPM_CONFIG_REGISTRY COREPACK_NPM_REGISTRY YARN_NPM_REGISTRY_SERVER
	PIP_INDEX_URL PIP_EXTRA_INDEX_URL PIP_TRUSTED_HOST UV_DEFAULT_INDEX UV_INDEX_URL
	SYSTEMROOT COMSPEC PATHEXT`)

// ownPlaces are the user's own folders, which only a command that is not confined gets.
var ownPlaces = strings.Fields(
	"HOME TMPDIR XDG_CACHE_HOME GOPATH GOCACHE GOMODCACHE CARGO_HOME USERPROFILE APPDATA LOCALAPPDATA TEMP TMP",
)

// caches gives each tool a folder in the project's cache. The home folder is new each time, and would
// lose what the tool downloads and builds.
var caches = map[string]string{
	"XDG_CACHE_HOME":        "cache",
	"XDG_DATA_HOME":         "data",
	"GOPATH":                "go",
	"GOCACHE":               "go-build",
	"CARGO_HOME":            "cargo",
	"npm_config_cache":      "npm",
	"npm_config_store_dir":  "pnpm",
	"pnpm_config_store_dir": "pnpm",
	"PIP_CACHE_DIR":         "pip",
	"GRADLE_USER_HOME":      "gradle",
}

// Places are the folders that a confined command has to itself.
type Places struct{ Home, Temp, Cache string }

// Environment returns a command's variables, from those of the gateway. Without places, it is not confined.
func Environment(gateway []string, path string, passEnv []string, own *Places) []string {
	var env []string
	passed := slices.Concat(alwaysPassed, Certificates)
	if own == nil {
		passed = append(passed, ownPlaces...)
	} else {
		env = own.variables()
	}
	for _, entry := range gateway {
		name, _, _ := strings.Cut(entry, "=")
		_, isToolHome := ToolHomes[name]
		isUsual := isToolHome || slices.Contains(passed, strings.ToUpper(name))
		if isUsual || slices.Contains(passEnv, name) {
			env = append(env, entry)
		}
	}
	// A check runs a worker's code, so OPENCLAW_SHELL has our command line treat it as an agent's shell.
	return append(env, "PATH="+path, "CI=true", "NO_COLOR=1", "OPENCLAW_SHELL=exec")
}

// variables points a command and its tools at the places.
func (p Places) variables() []string {
	env := []string{"HOME=" + p.Home, "TMPDIR=" + p.Temp}
	for name, folder := range caches {
		env = append(env, name+"="+filepath.Join(p.Cache, folder))
	}
	slices.Sort(env)
	return env
}

// MirrorFiles lists the files in the home folder that tell tools of proxies and mirrors. Each pattern
// matches the lines that do so.
var MirrorFiles = map[string]*regexp.Regexp{
	".npmrc":                             npmMirror,
	".config/go/env":                     goMirror,
	"Library/Application Support/go/env": goMirror,
	".config/pip/pip.conf":               pipMirror,
	".pip/pip.conf":                      pipMirror,
	".cargo/config.toml":                 cargoMirror,
}

var (
	goMirror    = regexp.MustCompile(`^GO(PROXY|SUMDB|NOSUMDB|NOPROXY|PRIVATE|INSECURE)=`)
	npmMirror   = regexp.MustCompile(`^\s*((@[\w.-]+:)?registry|cafile|strict-ssl|(https-|no)?proxy)\s*=`)
	cargoMirror = regexp.MustCompile(`^\s*(\[|(replace-with|registry|index|proxy|cainfo)\s*=)`)
	pipMirror   = regexp.MustCompile(`^(\[|((extra-)?index[-_]url|trusted[-_]host|cert|proxy)\s*[=:])`)
	credential  = regexp.MustCompile(`://[^/\s]*@`)
	certLine    = regexp.MustCompile(`(?m)^\s*(?:cafile|cert|cainfo)\s*[=:]\s*"?([^"\r\n]+?)"?\s*$`)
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

var secretWords = regexp.MustCompile(`(?i)token|passw|secret|credential|key|\benv\b`)

// MayHoldSecret reports whether a tool's config has a credential, or variables of its own.
func MayHoldSecret(config string) bool {
	return secretWords.MatchString(config) || credential.MatchString(config)
}
