package mask

import (
	"regexp"
	"strings"
)

// shape finds a secret by its form. The secret is the pattern's one group, or the next word if that group is empty.
type shape struct {
	// hints are in lower case. A line that has none of them is spared the pattern, which is far slower.
	hints   []string
	pattern *regexp.Regexp
}

func shapeOf(hints, pattern string) shape {
	return shape{strings.Fields(hints), regexp.MustCompile(pattern)}
}

// token is the shape of a token that starts with a known prefix. At the end of a line that was cut, any length will do.
func token(hints, prefix string) shape {
	return shapeOf(hints, `\b((?:`+prefix+`)(?:[\w.-]{16,}|[\w.-]+…$))`)
}

var shapes = []shape{
	// A URL's user and password; and the same, cut off before the "@". Digits alone are a port.
	shapeOf("://", `://([^/ ]+)@`),
	shapeOf("://", `://([^/ :@\[]*:[^/ @]*[^/ @\d][^/ @]*)…$`),
	// A password with a slash in it makes no valid URL, but people write it.
	shapeOf("://", `://([^/ :@\[]*:\d*[^/ @\d][^ @]*)@`),
	shapeOf("hooks", `(?:hooks\.slack\.com/services|discord\.com/api/webhooks)/([\w/-]+)`),

	token("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", `gh[pousr]_|github_pat_`),
	token("glpat- npm_ pypi- hf_ dckr_pat_", `glpat-|npm_|pypi-|hf_|dckr_pat_`),
	token("sk- k_live_ k_test_ whsec_", `sk-|[sr]k_(?:live|test)_|whsec_`),
	token("xox xapp-", `xox[a-z]-|xapp-`),
	token("akia asia aiza ya29.", `AKIA|ASIA|AIza|ya29\.`),
	token("eyj", `eyJ`), // a JSON web token
	shapeOf(":aa", `(\d{6,}:AA(?:[\w-]{16,}|[\w-]*…$))`), // a Telegram bot's
	shapeOf("private", `-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*----- ?(.+?)(?: ?-----END|$)`),
	shapeOf("bearer", `(?i)\bbearer ()`),

	// The flags that take a password only in some programs.
	shapeOf("curl", `\bcurl (?:[^ |;]+ )*?(?:-[a-zA-Z]*u ?|--(?:proxy-)?user[ =])()`),
	shapeOf("mysql mariadb", `\b(?:mysql|mariadb)[\w-]* (?:[^ |;&]+ )*?-p()`),
	shapeOf("sshpass login mongo", `\b(?:sshpass|login|mongo\w*) (?:[^ |;&]+ )*?-p ?()`),
	shapeOf("redis-cli", `\bredis-cli (?:[^ |;&]+ )*?-a ()`),
	shapeOf(
		"--password-stdin --with-token",
		`\b(?:echo(?: -n)?|printf) ([^|]+?) ?\|[^|]*--(?:password-stdin|with-token)`,
	),
}

func shapedValues(line string) (found []span) {
	lower := strings.ToLower(line)
	for _, s := range shapes {
		if !containsAny(lower, s.hints) {
			continue
		}
		for _, match := range s.pattern.FindAllStringSubmatchIndex(line, -1) {
			secret := span{match[2], match[3]}
			if secret.start == secret.end {
				secret = wordAt(line, secret.start)
			}
			found = append(found, secret)
		}
	}
	return found
}
