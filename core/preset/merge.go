package preset

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// File is one preset file, as read.
type File struct {
	Preset
	Path string
	// Stem is the file's name without its endings. It stands in for Name when a
	// broken file's header gives none.
	Stem     string
	Problems []Problem
	// NotOffered is the warning, among Problems, that says why a file with no error
	// cannot be spawned: it is switched off, or in a format that is not read.
	NotOffered *Problem
}

// Obstacle is what keeps the file from being spawned, or nil.
func (f *File) Obstacle() *Problem { return cmp.Or(f.Err(), f.NotOffered) }

// Err is the file's first error, or nil.
func (f *File) Err() *Problem {
	if i := slices.IndexFunc(f.Problems, func(p Problem) bool { return p.Severity == Error }); i >= 0 {
		return &f.Problems[i]
	}
	return nil
}

// Tier is one folder of presets.
type Tier struct {
	Name  string
	Files []*File
	// Unread tells of parts of the folder that could not be read. Any name may
	// lie there, so no lower tier's preset runs until they are mended.
	Unread []Problem
}

// Entry is the file that wins a name.
type Entry struct {
	*File
	Tier string
	// Overrides are the files of the same name in lower tiers.
	Overrides []*File
}

// Catalog holds the presets of all tiers, with one file for each name.
type Catalog struct {
	// Entries are in order of name, and include the names that a broken file holds.
	Entries []*Entry
	// Problems lists what is wrong with every file, the overridden ones included.
	Problems []Problem
	byName   map[string]*Entry
	unread   []Problem
}

// Merge lays the tiers, highest first, over one another. A file replaces a lower
// one whole, even when it is broken. Names match in any letter case.
func Merge(tiers ...Tier) *Catalog {
	catalog := &Catalog{byName: map[string]*Entry{}}
	for _, tier := range tiers {
		inThisTier := map[*Entry]bool{} // Entry.Tier cannot tell, since two tiers may have one name.
		for _, file := range withClashes(tier.Files) {
			catalog.Problems = append(catalog.Problems, file.Problems...)
			entry := catalog.byName[file.key()]
			switch {
			case entry == nil:
				entry = &Entry{File: catalog.unlessHidden(file), Tier: tier.Name}
				catalog.byName[file.key()] = entry
				inThisTier[entry] = true
				catalog.Entries = append(catalog.Entries, entry)
			case !inThisTier[entry]:
				entry.Overrides = append(entry.Overrides, file)
			case entry.Name == "" && file.Name != "":
				entry.File = catalog.unlessHidden(file) // A name that is given beats one that is guessed.
			}
		}
		catalog.unread = append(catalog.unread, tier.Unread...)
	}
	catalog.Problems = append(catalog.Problems, catalog.unread...)
	slices.SortFunc(catalog.Entries, func(a, b *Entry) int { return cmp.Compare(a.key(), b.key()) })
	return catalog
}

func (f *File) key() string { return strings.ToLower(cmp.Or(f.Name, f.Stem)) }

// with returns a copy of the file that has one more problem.
func (f *File) with(problem Problem) *File {
	broken := *f
	broken.Problems = append(slices.Clip(f.Problems), problem)
	return &broken
}

// unlessHidden returns the file, with an error added if a higher tier could not be read in full.
func (c *Catalog) unlessHidden(file *File) *File {
	if len(c.unread) == 0 {
		return file
	}
	cause := c.unread[0]
	cause.Message += "; a preset there might override this one"
	return file.with(cause)
}

// withClashes gives an error to each file that shares its name with another.
func withClashes(files []*File) []*File {
	files = slices.Clone(files)
	first := make(map[string]int, len(files))
	clash := func(i, other int) {
		file := files[i]

		const format = "%s and %s are both named %q; rename or remove one"
		message := fmt.Sprintf(format, file.Path, files[other].Path, file.Name)
		files[i] = file.with(Problem{File: file.Path, Line: 1, Severity: Error, Message: message})
	}
	for i, file := range files {
		if file.Name == "" {
			continue
		}
		other, taken := first[file.key()]
		if !taken {
			first[file.key()] = i
			continue
		}
		clash(i, other)
		if files[other].Err() == nil {
			clash(other, i)
		}
	}
	return files
}

// Usable lists the presets that can be spawned, in order of name.
func (c *Catalog) Usable() []*Entry {
	return slices.DeleteFunc(slices.Clone(c.Entries), func(e *Entry) bool { return e.Obstacle() != nil })
}

// NotOffered says why each name whose file has no error still cannot be spawned.
func (c *Catalog) NotOffered() (reasons []Problem) {
	for _, entry := range c.Entries {
		if entry.Err() == nil && entry.NotOffered != nil {
			reasons = append(reasons, *entry.NotOffered)
		}
	}
	return reasons
}

// Errors lists the problems that stop a file or a folder from being used.
func (c *Catalog) Errors() []Problem {
	return slices.DeleteFunc(append([]Problem{}, c.Problems...), func(p Problem) bool { return p.Severity != Error })
}

// Find gives the preset of a name, if it can be spawned.
func (c *Catalog) Find(name string) (*Entry, error) {
	entry := c.byName[strings.ToLower(strings.TrimSpace(name))]
	switch {
	case entry != nil && entry.Obstacle() != nil:
		return nil, fmt.Errorf("preset %q cannot be spawned: %s", name, entry.Obstacle())
	case entry != nil:
		return entry, nil
	case len(c.unread) > 0:
		return nil, fmt.Errorf("no preset named %.100q was found: %s", name, c.unread[0])
	}
	var names []string
	for _, entry := range c.Usable() {
		names = append(names, entry.Name)
	}
	if names == nil {
		return nil, fmt.Errorf("there is no preset named %.100q, nor any other", name)
	}
	nearest := strings.Join(Nearest(name, names, 5), ", ")
	return nil, fmt.Errorf("there is no preset named %.100q; the nearest are: %s", name, nearest)
}
