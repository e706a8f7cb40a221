package network

import (
	"slices"
	"strings"
)

// usualHosts are the package registries and the documentation of the toolchains that we know.
//
// A host where anyone can make a name or a bucket of their own is not among them, and neither is a forge: a worker
// could send data there for someone else to read.
var usualHosts = slices.Concat(
	strings.Fields("proxy.golang.org sum.golang.org vuln.go.dev pkg.go.dev go.dev golang.org"),
	strings.Fields("registry.npmjs.org registry.yarnpkg.com repo.yarnpkg.com jsr.io npm.jsr.io"),
	strings.Fields(
		"nodejs.org docs.npmjs.com www.npmjs.com www.typescriptlang.org developer.mozilla.org bun.sh bun.com",
	),
	strings.Fields(
		"pypi.org files.pythonhosted.org docs.python.org packaging.python.org docs.pytest.org docs.astral.sh",
	),
	strings.Fields("conda.anaconda.org repo.anaconda.com"),
	strings.Fields("crates.io index.crates.io static.crates.io static.rust-lang.org doc.rust-lang.org docs.rs"),
	strings.Fields("rubygems.org index.rubygems.org docs.ruby-lang.org"),
	strings.Fields("repo.maven.apache.org repo1.maven.org maven.apache.org docs.oracle.com"),
	strings.Fields("plugins.gradle.org plugins-artifacts.gradle.org services.gradle.org docs.gradle.org"),
	strings.Fields("api.nuget.org"),
)

// UsualHosts returns the hosts that every cell may reach.
func UsualHosts() []string { return slices.Clone(usualHosts) }
