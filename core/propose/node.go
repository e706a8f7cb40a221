package propose

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// packageJSON is the part of a package.json that matters here.
type packageJSON struct {
	Scripts, Dependencies, DevDependencies map[string]any
}

func (s Source) node() (Project, error) {
	if !s.has("package.json") {
		return Project{}, nil
	}
	manifest, err := parsePackageJSON(s.text("package.json"))
	if err != nil {
		return Project{}, err
	}
	manager, install := s.packageManager(manifest)
	p := Project{
		Setup: install,
		Tests: []string{"**/*.{test,spec}.*", "**/{test,tests,__tests__,__snapshots__}/**", "test.{js,mjs,cjs,ts}"},
	}
	var names []string
	for _, name := range []string{"lint", "typecheck", "test"} {
		script, _ := manifest.Scripts[name].(string)
		// npm init writes a test script that only fails.
		if script == "" || strings.Contains(script, "no test specified") {
			continue
		}
		names = append(names, name)
		p.Protect = Union(p.Protect, s.ScriptsIn(script)...)
	}
	for _, name := range outermost(names, manifest.scriptsRunBy(manager)) {
		p.Checks = append(p.Checks, manager+" run "+name)
	}
	return p, nil
}

func parsePackageJSON(text string) (packageJSON, error) {
	var manifest packageJSON
	err := json.Unmarshal([]byte(text), &manifest)
	if err == nil {
		return manifest, nil
	}
	where := "package.json"
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := strings.Count(text[:syntax.Offset], "\n") + 1
		where += fmt.Sprint(":", line)
	}
	return packageJSON{}, fmt.Errorf("%s: %w; mend it, and commit", where, err)
}

// packageManager goes by the lock file. It returns no command if there is nothing to install.
func (s Source) packageManager(manifest packageJSON) (name string, install []string) {
	switch {
	case s.has("pnpm-lock.yaml"):
		return "pnpm", []string{"pnpm install --frozen-lockfile"}
	case s.has("bun.{lock,lockb}"):
		return "bun", []string{"bun install --frozen-lockfile"}
	case s.has("yarn.lock") && s.has(".yarnrc.yml"):
		return "yarn", []string{"yarn install --immutable"}
	case s.has("yarn.lock"):
		return "yarn", []string{"yarn install --frozen-lockfile"}
	case s.has("{package-lock,npm-shrinkwrap}.json"):
		return "npm", []string{"npm ci"}
	case len(manifest.Dependencies)+len(manifest.DevDependencies) > 0:
		return "npm", []string{"npm install --no-package-lock"}
	}
	return "npm", nil
}
