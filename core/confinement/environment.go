package confinement

import (
	"path/filepath"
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
var ToolHomes = map[string]string{
	"RUSTUP_HOME": ".rustup",
	"GOROOT":      "",
	"JAVA_HOME":   "",
	"DOTNET_ROOT": "",
	"VOLTA_HOME":  ".volta",
}

// alwaysPassed lists the other variables that every command gets: the user, the locale, and how to treat
// package mirrors. None of them holds a secret of the gateway's.
var alwaysPassed = strings.Fields(`USER LOGNAME SHELL LANG LC_ALL TZ PYENV_ROOT PYENV_VERSION RUSTUP_TOOLCHAIN
	NODE_USE_SYSTEM_CA UV_NATIVE_TLS GONOSUMDB GONOPROXY GOPRIVATE GOINSECURE GOTOOLCHAIN PIP_TRUSTED_HOST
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
// A confined command gets the variables for its proxy as it starts: see [WithProxy].
func Environment(gateway []string, path string, passEnv []string, own *Places) []string {
	var env []string
	passed := slices.Concat(alwaysPassed, mirrorVariables, Certificates)
	if own == nil {
		passed = slices.Concat(passed, ownPlaces, proxyVariables)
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
	if own != nil {
		env = withJavaOptions(env, own.javaOptions()...)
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

// javaOptions points Java at the places. It takes its folders from the system, and not from the variables.
func (p Places) javaOptions() []string {
	return []string{
		`-Duser.home="` + p.Home + `"`,
		`-Djava.io.tmpdir="` + p.Temp + `"`,
		`-Dmaven.repo.local="` + filepath.Join(p.Cache, "maven") + `"`,
	}
}
