// Package changeset says which files in a worker's folder are no part of its change:
// those that the project's own commands make, and those that are seldom meant to be committed.
package changeset

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

// MaxFileSize is the size above which a file is a stray. It is where GitHub starts to warn.
const MaxFileSize = 50 << 20

// Suspect matches a line that makes a file's text worth reading. It is a POSIX extended expression too.
const Suspect = `^(<{7}|>{7}) |PRIVATE KEY`

var (
	marker = regexp.MustCompile(`(?m)^(<{7}|>{7}) `)
	// A program that only names the header has a quote after it, and no line break.
	privateKey = regexp.MustCompile(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY( BLOCK)?-----(\r?\n|\\r|\\n)`)
	keyName    = regexp.MustCompile(`^id_(rsa|dsa|ecdsa|ed25519)$|\.(p12|pfx)$`)
	envName    = regexp.MustCompile(`^\.env($|\.)|\.env$|^\.netrc$|^\.git-credentials$`)
	sampleName = regexp.MustCompile(`(^|\.)(example|sample|template|dist|defaults)($|\.)`)
	packages   = regexp.MustCompile(`^(.*?/)??(node_modules|\.venv|venv|site-packages)/`)
)

// Version is a file before or after a change. Text may be left out where no line matches Suspect.
type Version struct {
	Exists bool
	Size   int64
	Text   string
}

// Stray is a file or folder that a change should seldom hold.
type Stray struct {
	Path string `json:"path"`
	// Reason follows the path in a sentence.
	Reason string `json:"reason"`
}

// HasMarkers is the Reason of the one kind of stray that is harmless on a branch of its own.
const HasMarkers = "has the markers of a conflict"

// FindStray reports whether a change to a file makes it a stray. What the branch had already is the owner's affair.
func FindStray(file string, before, after Version) (Stray, bool) {
	name := strings.ToLower(path.Base(file))
	gains := func(pattern *regexp.Regexp) bool {
		return len(pattern.FindAllStringIndex(after.Text, -1)) > len(pattern.FindAllStringIndex(before.Text, -1))
	}
	added := !before.Exists
	switch {
	case !after.Exists:
	case added && packages.MatchString(file):
		return Stray{Path: packages.FindString(file), Reason: "holds installed packages"}, true
	case added && envName.MatchString(name) && !sampleName.MatchString(name):
		return Stray{Path: file, Reason: "is a file of the kind that holds secrets"}, true
	case added && keyName.MatchString(name), gains(privateKey):
		return Stray{Path: file, Reason: "holds a private key"}, true
	case after.Size > MaxFileSize && before.Size <= MaxFileSize:
		return Stray{Path: file, Reason: fmt.Sprintf("is over %d MiB", MaxFileSize>>20)}, true
	case gains(marker):
		return Stray{Path: file, Reason: HasMarkers}, true
	}
	return Stray{}, false
}

// Covers reports whether a file is one of the strays, or lies in one.
func Covers(strays []Stray, file string) bool {
	return slices.ContainsFunc(strays, func(s Stray) bool {
		return s.Path == file || strings.HasSuffix(s.Path, "/") && strings.HasPrefix(file, s.Path)
	})
}
