module github.com/clawcrew/clawcrew/core

go 1.26.0

require (
	github.com/bmatcuk/doublestar/v4 v4.10.7
	github.com/google/go-cmp v0.7.0
	github.com/yuin/goldmark v1.8.8
	golang.org/x/text v0.45.0
	pgregory.net/rapid v1.3.0
)
