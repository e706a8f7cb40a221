module github.com/clawcrew/clawcrew/tools/bridge

go 1.26.0

require (
	github.com/alecthomas/kong v1.17.0
	github.com/clawcrew/clawcrew/core v0.0.0
	github.com/google/go-cmp v0.7.0
	github.com/google/jsonschema-go v0.4.3
	github.com/sourcegraph/jsonrpc2 v0.2.5
)

replace github.com/clawcrew/clawcrew/core => ../../core
