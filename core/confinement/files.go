package confinement

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
)

// access is what a tool does with a path.
type access string

const (
	reading access = "read"
	writing access = "write"
)

func (p Policy) allows(path string, need access) bool {
	if WithinAny(path, p.Write) {
		return true
	}
	return need == reading && WithinAny(path, p.Read)
}

// resolve returns the real path that a tool is to use. The host is given that path, so that it cannot
// read the name another way.
func (g *Guard) resolve(name string, need access) (string, error) {
	path := filepath.Clean(name)
	if !filepath.IsAbs(path) {
		path = filepath.Join(g.Folder, path)
	}
	path, err := g.Real(path)
	meansHome := strings.HasPrefix(name, "~")
	if err != nil || meansHome || !g.allows(path, need) {
		const advice = "Do not look for a way around that. If the task needs it, block the task and name the path"
		return "", fmt.Errorf("denied: %.200q is not yours to %s. %s", name, need, advice)
	}
	return path, nil
}

// resolveParams gives each of the named parameters its real path. A missing one means the task's folder.
func (g *Guard) resolveParams(params Params, need access, names ...string) (Params, error) {
	changes := Params{}
	for _, name := range names {
		path, err := g.resolve(text(params, name), need)
		if err != nil {
			return nil, err
		}
		changes[name] = path
	}
	return changes, nil
}

// files judges a call of a file tool. The host takes its path under any of several names.
func (g *Guard) files(params Params, need access) (Params, error) {
	var names []string
	for _, name := range []string{"path", "file_path", "filePath", "file"} {
		if params[name] != nil {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		names = []string{"path"}
	}
	return g.resolveParams(params, need, names...)
}

// patchHeader matches a line of a patch that names a file. Its groups are the verb and the name.
var patchHeader = regexp.MustCompile(`(?mi)^([\s\pZ\x{FEFF}]*\*\*\* (?:(?:Add|Update|Delete) File|Move to):)(.*)$`)

// patch puts the real path in each header of a patch. Its error names every file that is refused.
func (g *Guard) patch(params Params) (Params, error) {
	var refusals []error
	input := strings.ReplaceAll(text(params, "input"), "\r\n", "\n")
	input = patchHeader.ReplaceAllStringFunc(input, func(line string) string {
		header := patchHeader.FindStringSubmatch(line)
		path, err := g.resolveInPatch(strings.TrimSpace(header[2]))
		refusals = append(refusals, err)
		return header[1] + " " + path
	})
	return Params{"input": input}, errors.Join(refusals...)
}

func (g *Guard) resolveInPatch(name string) (string, error) {
	path, err := g.resolve(name, writing)
	if err != nil {
		return "", err
	}
	// The host would read such a header as the name of another file.
	if strings.ContainsAny(path, "\r\n") || path != strings.TrimSpace(path) {
		return "", errors.New("a patch cannot name that file")
	}
	return path, nil
}
