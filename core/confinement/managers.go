package confinement

import (
	"encoding/xml"
	"regexp"
	"strings"
)

// A cell has a home folder of its own. These rules give it the little that toolchains look for in the person's.

// HomeFiles are the files of the home folder that a cell gets a copy of, each with what leaves only its harmless part.
var HomeFiles = map[string]func(content string) string{
	".tool-versions":           func(content string) string { return content },
	".config/mise/config.toml": miseTools,
	MavenSettings:              mavenMirrors,
}

// MavenSettings is the one of HomeFiles that names mirrors.
const MavenSettings = ".m2/settings.xml"

var tableHeader = regexp.MustCompile(`^\s*\[\[?\s*([\w-]+)`)

// miseTools keeps the versions that mise is to use. Its other tables may hold variables with secrets.
func miseTools(content string) string {
	var kept strings.Builder
	inTools := false
	for line := range strings.Lines(strings.TrimPrefix(content, "\ufeff")) {
		if header := tableHeader.FindStringSubmatch(line); header != nil {
			inTools = header[1] == "tools"
		}
		if inTools && !MayHoldSecret(line) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

// mavenMirrors keeps Maven's mirrors, and leaves out its servers' passwords and its proxies.
func mavenMirrors(content string) string {
	var settings struct {
		XMLName xml.Name `xml:"settings"`
		Mirrors []struct {
			ID       string `xml:"id"`
			MirrorOf string `xml:"mirrorOf"`
			URL      string `xml:"url"`
		} `xml:"mirrors>mirror"`
	}
	if err := xml.Unmarshal([]byte(content), &settings); err != nil || len(settings.Mirrors) == 0 {
		return ""
	}
	settings.XMLName = xml.Name{}
	kept, _ := xml.Marshal(settings) // It holds only strings.
	return credential.ReplaceAllString(string(kept), "://")
}

// ShimManagers are the version managers whose shims look for their installs below HOME.
// Each has the variable that names the folder which holds its shims.
var ShimManagers = map[string]string{"asdf": "ASDF_DATA_DIR", "mise": "MISE_DATA_DIR"}

// ManagerVariables returns what tells version managers where their installs are, given the folders of a PATH.
func ManagerVariables(dirs []string, folder string) (env []string) {
	for _, dir := range dirs {
		data, isShims := strings.CutSuffix(strings.TrimSuffix(dir, "/"), "/shims")
		name := strings.TrimPrefix(data[strings.LastIndexByte(data, '/')+1:], ".")
		variable, known := ShimManagers[name]
		if !isShims || !known {
			continue
		}
		env = append(env, variable+"="+data)
		if name == "mise" { // It would ask whether to trust the project's own file, which can do no more than a check.
			env = append(env, "MISE_TRUSTED_CONFIG_PATHS="+folder)
		}
	}
	return env
}
