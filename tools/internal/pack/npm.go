package pack

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/text"
)

// On npm a plugin is one package with no binary, and one more for each platform with that platform's binary. The
// first has the others as optional dependencies, of which npm installs the one that fits. No script runs at install.

// NPMFolder is the folder for those packages, within the one that [Dist] writes.
const NPMFolder = "npm"

// NPMPackage is one version of a package on npm.
type NPMPackage struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

func (p NPMPackage) String() string { return p.Name + "@" + p.Version }

// File returns the name of the package's archive, which is the one that `npm pack` would give it.
func (p NPMPackage) File() string {
	return strings.NewReplacer("@", "", "/", "-").Replace(p.Name) + "-" + p.Version + ".tgz"
}

// For returns the package with a plugin's binary for a platform.
func (p NPMPackage) For(platform Platform) NPMPackage {
	system, cpu := platform.inNodesWords()
	return NPMPackage{Name: p.Name + "-" + system + "-" + cpu, Version: p.Version}
}

// inNodesWords returns what Node has as process.platform and process.arch.
func (p Platform) inNodesWords() (system, cpu string) {
	system, cpu = p.OS, p.Arch
	if system == "windows" {
		system = "win32"
	}
	if cpu == "amd64" {
		cpu = "x64"
	}
	return system, cpu
}

// ReadNPMPackage returns the name and the version of the module or package in dir.
func ReadNPMPackage(dir string) (NPMPackage, error) {
	content, err := os.ReadFile(filepath.Join(dir, "package.json"))
	if err != nil {
		return NPMPackage{}, fmt.Errorf("read a plugin's package.json: %w", err)
	}
	var named NPMPackage
	if err := json.Unmarshal(content, &named); err != nil {
		return NPMPackage{}, fmt.Errorf("read the package.json in %s: %w", dir, err)
	}
	return named, nil
}

// source is a folder that [Folder] has built, from which the packages for npm are cut.
type source struct {
	NPMPackage
	files contents
	// fields are those of its package.json.
	fields map[string]any
}

func readSource(dir string) (source, error) {
	named, err := ReadNPMPackage(dir)
	if err != nil {
		return source{}, err
	}
	files, err := readFolder(dir)
	if err != nil {
		return source{}, err
	}
	whole := source{NPMPackage: named, files: files}
	if err := json.Unmarshal(files["package.json"], &whole.fields); err != nil {
		return source{}, fmt.Errorf("read the package.json in %s: %w", dir, err)
	}
	return whole, nil
}

func isBinary(path string) bool { return strings.HasPrefix(path, "bin/") }

// PluginPackage writes into out the package that people install by name. It has all of the folder but the binary.
func PluginPackage(folder string, platforms []Platform, out string) (NPMPackage, error) {
	whole, err := readSource(folder)
	if err != nil {
		return NPMPackage{}, err
	}
	maps.DeleteFunc(whole.files, func(path string, _ []byte) bool { return isBinary(path) })

	dependencies := map[string]string{}
	for _, platform := range platforms {
		dependencies[whole.For(platform).Name] = whole.Version
	}
	whole.fields["optionalDependencies"] = dependencies

	// npm says nothing when it fails to download an optional dependency. With this list, the host checks for that.
	forHost, _ := whole.fields["openclaw"].(map[string]any)
	install, ok := forHost["install"].(map[string]any)
	if !ok {
		return NPMPackage{}, fmt.Errorf("the package.json of %s has no openclaw.install", whole.Name)
	}
	install["requiredPlatformPackages"] = slices.Sorted(maps.Keys(dependencies))

	return whole.NPMPackage, writeNPMPackage(whole.files, whole.fields, filepath.Join(out, whole.File()))
}

// PlatformPackage writes into out the package with the binary of a folder, which was built for the platform.
func PlatformPackage(folder string, platform Platform, out string) (NPMPackage, error) {
	whole, err := readSource(folder)
	if err != nil {
		return NPMPackage{}, err
	}
	system, cpu := platform.inNodesWords()
	description := fmt.Sprintf("The %s-%s binary of %s. Install that package, not this one.", system, cpu, whole.Name)

	files := contents{"LICENSE": whole.files["LICENSE"], "README.md": []byte(description + "\n")}
	for path, content := range whole.files {
		// A binary that runs without the host looks for the bundled presets in its own package.
		if isBinary(path) || strings.HasPrefix(path, "subagents/") {
			files[path] = content
		}
	}

	named := whole.For(platform)
	fields := map[string]any{
		"name":        named.Name,
		"version":     named.Version,
		"description": description,
		"license":     whole.fields["license"],
		"repository":  whole.fields["repository"],
		"os":          []string{system},
		"cpu":         []string{cpu},
	}
	return named, writeNPMPackage(files, fields, filepath.Join(out, named.File()))
}

func writeNPMPackage(files contents, fields map[string]any, path string) error {
	files["package.json"] = append(text.JSON(fields, "  "), '\n')
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return fmt.Errorf("make the folder for npm's packages: %w", err)
	}
	return files.archive(path, gzip.DefaultCompression)
}
