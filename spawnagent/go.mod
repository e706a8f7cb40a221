module github.com/clawcrew/clawcrew/spawnagent

go 1.26.0

require (
	github.com/adrg/frontmatter v0.2.0
	github.com/bmatcuk/doublestar/v4 v4.10.7
	github.com/clawcrew/clawcrew/core v0.0.0
	github.com/clawcrew/clawcrew/tools/bridge v0.0.0
	github.com/google/go-cmp v0.7.0
	github.com/natefinch/atomic v1.0.1
	github.com/pelletier/go-toml/v2 v2.4.3
	github.com/rogpeppe/go-internal v1.16.0
	go.yaml.in/yaml/v3 v3.0.6
	golang.org/x/text v0.45.0
	pgregory.net/rapid v1.3.0
)

require (
	github.com/BurntSushi/toml v0.3.1 // indirect
	github.com/alecthomas/kong v1.17.0 // indirect
	github.com/google/jsonschema-go v0.4.3 // indirect
	github.com/sourcegraph/jsonrpc2 v0.2.5 // indirect
	golang.org/x/sys v0.50.0 // indirect
	golang.org/x/tools v0.53.0 // indirect
	gopkg.in/yaml.v2 v2.3.0 // indirect
)

replace (
	github.com/clawcrew/clawcrew/core => ../core
	github.com/clawcrew/clawcrew/tools/bridge => ../tools/bridge
)
