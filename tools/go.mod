module github.com/clawcrew/clawcrew/tools

go 1.26.0

require (
	github.com/gofrs/flock v0.13.2 // indirect
	golang.org/x/sync v0.25.0 // indirect
	golang.org/x/sys v0.49.0 // indirect
)
