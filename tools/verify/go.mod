module github.com/clawcrew/clawcrew/tools/verify

go 1.26.0

require (
	github.com/bmatcuk/doublestar/v4 v4.10.7
	github.com/clawcrew/clawcrew/core v0.0.0
	github.com/gofrs/flock v0.13.2
	github.com/google/go-cmp v0.7.0
	github.com/natefinch/atomic v1.0.1
	golang.org/x/net v0.63.0
	golang.org/x/sync v0.25.0
	golang.org/x/sys v0.50.0
	golang.org/x/text v0.45.0
)

require go.yaml.in/yaml/v3 v3.0.6 // indirect

replace github.com/clawcrew/clawcrew/core => ../../core
