package search

import (
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const (
	ignoreFile = ".gitignore"
	// maxIgnoreFile bounds how much of one is read.
	maxIgnoreFile = 1 << 20
)

// rule is one line of an ignore file.
type rule struct {
	glob string
	// anchored rules fit a path from the ignore file's folder, and the others a name.
	anchored, negated, foldersOnly bool
	// A path from the working folder starts at the ignore file's once it has lost cut and gained lead.
	cut, lead string
}

// rules are in order of rising precedence.
type rules []rule

// braces have no meaning to git.
var braces = strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`)

func parseRules(text string) (parsed rules) {
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		line = strings.TrimRight(line, "\r\n")
		glob := strings.TrimRight(line, " ")
		if strings.HasSuffix(glob, `\`) && glob != line {
			glob += " "
		}
		var r rule
		glob, r.negated = strings.CutPrefix(glob, "!")
		glob, r.foldersOnly = strings.CutSuffix(glob, "/")
		r.anchored = strings.Contains(glob, "/")
		if strings.HasSuffix(glob, "/**") {
			glob += "/*" // To git it fits what is in a folder, and not the folder.
		}
		r.glob = braces.Replace(strings.TrimPrefix(glob, "/"))
		if r.glob != "" && line[0] != '#' && doublestar.ValidatePattern(r.glob) {
			parsed = append(parsed, r)
		}
	}
	return parsed
}

// readRules gives none for a file that cannot be read, as git does.
func readRules(dir *os.Root, name string) rules {
	file, err := open(dir, name)
	if err != nil {
		return nil
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, maxIgnoreFile))
	return parseRules(string(text))
}

// with adds the rules of a folder, whose path starts at the working folder.
func (r rules) with(own rules, folder string) rules {
	for i := range own {
		if folder != "." {
			own[i].cut = folder + "/"
		}
	}
	return slices.Concat(r, own)
}

func (r rules) match(file string, isFolder bool) bool {
	name := path.Base(file)
	for _, rule := range slices.Backward(r) {
		subject := name
		if rule.anchored {
			subject = rule.lead + strings.TrimPrefix(file, rule.cut)
		}
		if (isFolder || !rule.foldersOnly) && doublestar.MatchUnvalidated(rule.glob, subject) {
			return !rule.negated
		}
	}
	return false
}

// rulesAbove gathers the rules that reach start from the folders above it.
func rulesAbove(root *os.Root, start string) rules {
	gathered, _ := repositoryRules(root.Name(), "")
	if start != "." {
		folder := "."
		for name := range strings.SplitSeq(start, "/") {
			gathered = gathered.with(readRules(root, path.Join(folder, ignoreFile)), folder)
			folder = path.Join(folder, name)
		}
	}
	return gathered
}

// repositoryRules gathers those between the top of a repository and the working
// folder, which lies at lead below dir. Outside a repository there are none.
func repositoryRules(dir, lead string) (gathered rules, inRepository bool) {
	folder, err := os.OpenRoot(dir)
	if err != nil {
		return nil, false
	}
	defer folder.Close()
	var own rules
	if _, err := folder.Lstat(".git"); err == nil {
		own, inRepository = readRules(folder, ".git/info/exclude"), true
	} else if parent := filepath.Dir(dir); parent != dir {
		gathered, inRepository = repositoryRules(parent, filepath.Base(dir)+"/"+lead)
	}
	if inRepository && lead != "" {
		own = append(own, readRules(folder, ignoreFile)...)
	}
	for i := range own {
		own[i].lead = lead
	}
	return append(gathered, own...), inRepository
}
