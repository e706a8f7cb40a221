package gitstore

import (
	"cmp"
	"context"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// module is a submodule, at any depth.
type module struct {
	path   string
	commit Commit
	// filled is false for a submodule that git would leave empty.
	filled bool
}

// layout is a commit as a folder holds it.
type layout struct {
	commit Commit
	// files is the commit's tree with each submodule's files in place of its link. So one index
	// covers a whole folder, and git never looks into a .git that is the worker's.
	files   Tree
	modules []module
}

// inModule reports whether a change to a path would change a submodule.
func (l layout) inModule(file string) bool {
	holdsFile := func(m module) bool { return strings.HasPrefix(file+"/", m.path+"/") }
	return file == ".gitmodules" || slices.ContainsFunc(l.modules, holdsFile)
}

// layoutOf returns a commit's layout. It fetches the submodules that the store lacks.
func (s Store) layoutOf(ctx context.Context, commit Commit) (layout, error) {
	modules, err := s.modulesOf(ctx, commit, "", "")
	if err != nil {
		return layout{}, err
	}
	var lines []string
	for _, m := range modules {
		lines = append(lines, removal(m.path, string(m.commit)))
		if !m.filled {
			continue
		}
		entries, err := s.filesOf(ctx, m.commit.Tree())
		if err != nil {
			return layout{}, err
		}
		for file, e := range entries {
			lines = append(lines, e.at(path.Join(m.path, file)))
		}
	}
	files, err := s.editTree(ctx, commit.Tree(), lines)
	if err != nil {
		return layout{}, err
	}
	return layout{commit: commit, files: files, modules: modules}, nil
}

// modulesOf lists the submodules of a commit, each before its own. The commit lies at prefix
// in the folder and came from the address origin. Both are "" for the top commit.
func (s Store) modulesOf(ctx context.Context, commit Commit, prefix, origin string) ([]module, error) {
	links, err := s.foldersOf(ctx, commit.Tree())
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(links, func(_ string, e entry) bool { return e.mode != modeModule })
	if len(links) == 0 {
		return nil, nil
	}
	// Without a .gitmodules, each link is an empty folder. And the person need not have checked out this prefix.
	declared, _ := s.git().readConfig(ctx, "--blob", commit.Tree().at(".gitmodules"))
	theirs, _ := Repository{Dir: filepath.Join(s.Repo.Dir, prefix)}.git().readConfig(ctx)
	remote := cmp.Or(s.Repo.Remote, "origin")
	origin = cmp.Or(origin, theirs.get("remote."+remote+".url"), s.Repo.Dir)

	var modules []module
	for _, at := range slices.Sorted(maps.Keys(links)) {
		section, filled := sectionOfModule(declared, at)
		m := module{path: path.Join(prefix, at), commit: Commit(links[at].id), filled: filled}
		modules = append(modules, m)
		if !filled {
			continue
		}
		url := cmp.Or(theirs.get(section+".url"), relativeTo(origin, declared.get(section+".url")))
		if err := s.fetchModule(ctx, m, url); err != nil {
			return nil, err
		}
		inner, err := s.modulesOf(ctx, m.commit, m.path, url)
		if err != nil {
			return nil, err
		}
		modules = append(modules, inner...)
	}
	return modules, nil
}

// sectionOfModule returns the section of a .gitmodules, such as submodule.lib, that fills a path.
func sectionOfModule(declared config, at string) (section string, found bool) {
	for key := range declared {
		section, isPath := strings.CutSuffix(key, ".path")
		if isPath && declared.get(key) == at && declared.get(section+".update") != "none" {
			return section, true
		}
	}
	return "", false
}

// relativeTo resolves a submodule's address as git does: each ../ takes one part off its parent's.
func relativeTo(parent, url string) string {
	if !strings.HasPrefix(url, "./") && !strings.HasPrefix(url, "../") {
		return url
	}
	parent = strings.TrimSuffix(parent, "/") + "/"
	url = path.Clean(url)
	for strings.HasPrefix(url, "../") && parent != "" {
		lastSeparator := strings.LastIndexAny(parent[:len(parent)-1], `/:\`)
		parent = parent[:lastSeparator+1]
		url = strings.TrimPrefix(url, "../")
	}
	return parent + url
}

// fetchModule takes a submodule's commit from the person's checkout of it, or else from its address.
func (s Store) fetchModule(ctx context.Context, m module, url string) error {
	ref := "refs/modules/" + string(m.commit)
	known, err := s.git().resolve(ctx, ref)
	if err != nil || known != "" {
		return err
	}
	unlock := s.lock(fetchLock)
	defer unlock()
	wanted := refspec(string(m.commit), ref)
	if err := s.fetchFromFolder(ctx, filepath.Join(s.Repo.Dir, m.path), wanted); err == nil {
		return nil
	}
	git, err := s.online(ctx)
	if err != nil {
		return err
	}
	// The address is the repository's word, and not the user's, so git allows it only the usual protocols.
	git = git.withEnv("GIT_PROTOCOL_FROM_USER=0").withConfig("protocol.file.allow=always")
	if err := git.fetch(ctx, url, wanted); err != nil {
		const reason = "The submodule %s cannot be fetched. " +
			"Run `git submodule update --init --recursive` in %s, or mend its address."
		return Troubled(NoSubmodule, err.Error(), reason, m.path, s.Repo.Dir)
	}
	return nil
}
