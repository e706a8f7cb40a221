package text

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var urlUserInfo = regexp.MustCompile(`://[^/\s]*@`)

// Scrub removes from an error or a log the name and password of any URL, and the given secrets.
func Scrub(text string, secrets ...string) string {
	var forms []string
	for _, secret := range secrets {
		if secret != "" {
			forms = append(forms, secret, url.QueryEscape(secret), url.PathEscape(secret))
		}
	}
	// The longest go first, or one secret inside another would leave the rest of that other.
	slices.SortFunc(forms, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, form := range forms {
		text = strings.ReplaceAll(text, form, "***")
	}
	return urlUserInfo.ReplaceAllString(text, "://")
}
