package confinement

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// proxyVariables tell programs of a proxy, in upper or in lower case.
var proxyVariables = []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"}

// Upstream is the person's own proxy. Its addresses may hold a password, which no confined command may see.
type Upstream struct {
	HTTP  string `json:"http,omitempty"`
	HTTPS string `json:"https,omitempty"`
	// Except lists the hosts that are reached without it, as NO_PROXY does.
	Except string `json:"except,omitempty"`
}

var (
	proxyLine   = regexp.MustCompile(`(?m)^\s*(?:https-)?proxy\s*[=:]\s*["']?([^\s"']*[.:][^\s"']+)`)
	noProxyLine = regexp.MustCompile(`(?m)^\s*noproxy\s*=\s*["']?([^\r\n"']+)`)
)

// FindUpstream returns the proxy that the person's variables name, or else the first in the text of their MirrorFiles.
func FindUpstream(getenv func(string) string, files string) Upstream {
	variable := func(name string) string { return cmp.Or(getenv(name), getenv(strings.ToUpper(name))) }
	found := Upstream{
		HTTP:   cmp.Or(variable("http_proxy"), variable("all_proxy")),
		HTTPS:  cmp.Or(variable("https_proxy"), variable("all_proxy"), variable("http_proxy")),
		Except: variable("no_proxy"),
	}
	line := proxyLine.FindStringSubmatch(files)
	if found.HTTPS != "" || line == nil {
		return found
	}
	found.HTTP = line[1]
	found.HTTPS = line[1]
	if except := noProxyLine.FindStringSubmatch(files); except != nil {
		found.Except = strings.TrimSpace(except[1])
	}
	return found
}

// HasPassword reports whether one of the addresses holds credentials.
func (u Upstream) HasPassword() bool { return strings.Contains(u.HTTP+u.HTTPS, "@") }

// WithUpstream returns the variables of a command that uses the person's proxy by itself.
func WithUpstream(env []string, u Upstream) []string {
	env = slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(proxyVariables, strings.ToUpper(name))
	})
	for _, entry := range [][2]string{{"http_proxy", u.HTTP}, {"https_proxy", u.HTTPS}, {"no_proxy", u.Except}} {
		name, value := entry[0], entry[1]
		if value != "" {
			env = append(env, name+"="+value, strings.ToUpper(name)+"="+value)
		}
	}
	return env
}

// WithProxy returns the variables of a command that must go through our proxy, on a port of its loopback.
func WithProxy(env []string, port int) []string {
	address := fmt.Sprintf("http://127.0.0.1:%d", port)
	env = WithUpstream(env, Upstream{HTTP: address, HTTPS: address, Except: "localhost,127.0.0.1,::1,0.0.0.0"})
	// These tools read other variables, or would prefer a proxy in a config file of the system's.
	for name := range strings.FieldsSeq(`npm_config_proxy npm_config_https_proxy YARN_HTTP_PROXY YARN_HTTPS_PROXY
		PIP_PROXY CARGO_HTTP_PROXY`) {
		env = append(env, name+"="+address)
	}
	env = append(env, "NODE_USE_ENV_PROXY=1")
	return withJavaOptions(
		env,
		"-Dhttp.proxyHost=127.0.0.1",
		"-Dhttps.proxyHost=127.0.0.1",
		fmt.Sprint("-Dhttp.proxyPort=", port),
		fmt.Sprint("-Dhttps.proxyPort=", port),
		"-Daether.connector.http.useSystemProperties=true", // Without it, Maven 3.9 ignores the others.
	)
}

// withJavaOptions adds options to those that every Java program is started with.
func withJavaOptions(env []string, options ...string) []string {
	const prefix = "JAVA_TOOL_OPTIONS="
	var others, earlier []string
	for _, entry := range env {
		if value, isJavas := strings.CutPrefix(entry, prefix); isJavas {
			earlier = append(earlier, value)
		} else {
			others = append(others, entry)
		}
	}
	return append(others, prefix+strings.Join(append(earlier, options...), " "))
}
