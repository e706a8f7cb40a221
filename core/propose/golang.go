package propose

import (
	"fmt"
	"path"
	"regexp"
)

var (
	// plainFolder matches a path that needs no quotes in a command.
	plainFolder = regexp.MustCompile(`^\w[\w./-]*$`)
	// notBuilt matches a path in a folder that holds no code of the project's own.
	notBuilt = regexp.MustCompile(`(^|/)(testdata|vendor|node_modules|[._][^/]*)(/|$)`)
)

func (s Source) golang() Project {
	p := Project{Tests: []string{"**/*_test.go", "**/testdata/**"}}
	if s.has("go.work") {
		p.Setup = []string{"go mod download"}
		p.Checks = []string{"go vet work", "go test work"}
		return p
	}
	if s.has("go.mod") {
		p.Setup = []string{"go mod download"}
		p.Checks = []string{"go vet ./...", "go test ./..."}
	}
	// ./... leaves out a module within a module, so each gets a check of its own.
	for _, file := range s.glob("**/go.mod") {
		dir := path.Dir(file)
		if plainFolder.MatchString(dir) && !notBuilt.MatchString(dir) {
			p.Checks = append(p.Checks, fmt.Sprintf("go -C %s vet ./... && go -C %[1]s test ./...", dir))
		}
	}
	if p.Checks == nil {
		return Project{}
	}
	return p
}
