package repo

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
	path, commit string
	// filled is false for one that git would leave empty.
	filled bool
}

// layout is a commit as a folder holds it.
type layout struct {
	commit string
	// files is its tree with each submodule's files in place of the link. So one index covers a whole folder,
	// and git never looks into a .git that is the worker's.
	files   string
	modules []module
}

// inModule reports whether a change to a path would change a submodule.
func (l layout) inModule(file string) bool {
	return file == ".gitmodules" ||
		slices.ContainsFunc(l.modules, func(m module) bool { return strings.HasPrefix(file+"/", m.path+"/") })
}

// layoutOf fetches the submodules that the store lacks.
func (r Repo) layoutOf(ctx context.Context, commit string) (l layout, err error) {
	l.commit = commit
	if l.modules, err = r.modulesOf(ctx, commit, "", ""); err != nil {
		return l, err
	}
	var entries []string
	for _, m := range l.modules {
		entries = append(entries, entry{modeAbsent, m.commit}.at(m.path))
		if !m.filled {
			continue
		}
		files, err := r.entriesOf(ctx, m.commit)
		if err != nil {
			return l, err
		}
		for file, e := range files {
			entries = append(entries, e.at(path.Join(m.path, file)))
		}
	}
	l.files, err = r.edit(ctx, commit+"^{tree}", entries)
	return l, err
}

// modulesOf lists the submodules of a commit that lies at prefix and came from origin, each before its own.
func (r Repo) modulesOf(ctx context.Context, commit, prefix, origin string) (modules []module, err error) {
	folders, err := r.entriesOf(ctx, commit, "-d")
	maps.DeleteFunc(folders, func(_ string, e entry) bool { return e.mode != modeModule })
	if err != nil || len(folders) == 0 {
		return nil, err
	}
	declared, _ := r.store().
		readConfig(ctx, "--blob", commit+":.gitmodules")
		// Without one, each link is an empty folder.
	theirs, _ := command{dir: filepath.Join(r.Dir, prefix)}.readConfig(ctx) // They need not have that folder.
	origin = cmp.Or(origin, theirs.get("remote."+cmp.Or(r.Remote, "origin")+".url"), r.Dir)
	for _, at := range slices.Sorted(maps.Keys(folders)) {
		m, url := module{path: path.Join(prefix, at), commit: folders[at].id}, ""
		for key := range declared {
			if name, isPath := strings.CutSuffix(
				key,
				".path",
			); isPath && declared.get(key) == at &&
				declared.get(name+".update") != "none" {
				m.filled, url = true, cmp.Or(theirs.get(name+".url"), relativeTo(origin, declared.get(name+".url")))
			}
		}
		if modules = append(modules, m); !m.filled {
			continue
		}
		if err := r.fetchModule(ctx, m, url); err != nil {
			return nil, err
		}
		inner, err := r.modulesOf(ctx, m.commit, m.path, url)
		if err != nil {
			return nil, err
		}
		modules = append(modules, inner...)
	}
	return modules, nil
}

// relativeTo resolves a submodule's address as git does: each ../ takes one part off its parent's.
func relativeTo(parent, url string) string {
	if !strings.HasPrefix(url, "./") && !strings.HasPrefix(url, "../") {
		return url
	}
	parent, url = strings.TrimSuffix(parent, "/")+"/", path.Clean(url)
	for ; strings.HasPrefix(url, "../") && parent != ""; url = url[3:] {
		parent = parent[:strings.LastIndexAny(parent[:len(parent)-1], `/:\`)+1]
	}
	return parent + url
}

// fetchModule takes a submodule's commit from the person's checkout of it, or else from its address.
func (r Repo) fetchModule(ctx context.Context, m module, url string) error {
	ref := "refs/modules/" + m.commit
	if known, err := r.store().resolve(ctx, ref); known != "" || err != nil {
		return err
	}
	defer r.lock("fetch")()
	if r.fetchLocal(ctx, filepath.Join(r.Dir, m.path), "+"+m.commit+":"+ref) == nil {
		return nil
	}
	store, err := r.online(ctx)
	if err != nil {
		return err
	}
	// The address is the repository's word, and not the user's, so git allows it only the usual protocols.
	store = store.withEnv("GIT_PROTOCOL_FROM_USER=0").withConfig(setting{"protocol.file.allow", "always"})
	if err := fetch(ctx, store, url, "+"+m.commit+":"+ref); err != nil {
		return Troubled(
			"no submodule",
			err.Error(),
			"The submodule %s cannot be fetched. Run `git submodule update --init --recursive` in %s, or mend its address.",
			m.path,
			r.Dir,
		)
	}
	return nil
}
