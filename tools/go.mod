module github.com/clawcrew/clawcrew/tools

go 1.26.0

require (
	github.com/alecthomas/kong v1.17.0
	github.com/clawcrew/clawcrew/core v0.0.0
	github.com/clawcrew/clawcrew/tools/bridge v0.0.0
	github.com/creack/pty v1.1.24
	github.com/gofrs/flock v0.13.2
	github.com/google/go-cmp v0.7.0
)

require (
	github.com/bmatcuk/doublestar/v4 v4.10.7 // indirect
	github.com/google/jsonschema-go v0.4.3 // indirect
	github.com/sourcegraph/jsonrpc2 v0.2.5 // indirect
	github.com/yuin/goldmark v1.8.8 // indirect
	go.yaml.in/yaml/v3 v3.0.6 // indirect
	golang.org/x/sys v0.50.0 // indirect
)

replace (
	github.com/clawcrew/clawcrew/core => ../core
	github.com/clawcrew/clawcrew/tools/bridge => ./bridge
)
