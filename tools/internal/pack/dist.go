package pack

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/clawcrew/clawcrew/tools/internal/workspace"
)

// Checksums is the file that lists the archives' digests, as sha256sum writes it.
const Checksums = "SHA256SUMS"

// stamp is the time of every packed file and commit, so that packing is reproducible.
var stamp = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// Dist writes into out, for each plugin, an archive for each platform, and a
// folder and a git repository for one: this machine's if it is among them, else
// the first. It also writes the packages for npm, into out's [NPMFolder]. It
// returns the archives' paths.
func Dist(ctx context.Context, plugins []workspace.Plugin, platforms []Platform, out string) ([]string, error) {
	out, err := filepath.Abs(out)
	if err != nil {
		return nil, fmt.Errorf("find the folder for the packages: %w", err)
	}
	unpacked := platforms[0]
	if slices.Contains(platforms, Native) {
		unpacked = Native
	}

	var archives []string
	for _, plugin := range plugins {
		folder := filepath.Join(out, plugin.Module)
		if exists(folder) && !isPackage(folder) {
			return nil, fmt.Errorf("%s is there already, and is not a package; choose another --out", folder)
		}
		for _, platform := range platforms {
			archive, err := packOne(ctx, plugin, platform, out, platform == unpacked)
			if err != nil {
				return nil, fmt.Errorf("pack %s for %s: %w", plugin.Module, platform, err)
			}
			archives = append(archives, archive)
		}
		if _, err := PluginPackage(folder, platforms, filepath.Join(out, NPMFolder)); err != nil {
			return nil, fmt.Errorf("pack %s for npm: %w", plugin.Module, err)
		}
	}
	if err := writeChecksums(out); err != nil {
		return archives, fmt.Errorf("write the checksums: %w", err)
	}
	return archives, nil
}

func isPackage(folder string) bool { return exists(filepath.Join(folder, "loader.js")) }

// packOne writes a plugin's archive and npm package for one platform, and returns the archive's path.
// With keepFolder, it also leaves the package as a folder and as a repository.
func packOne(
	ctx context.Context,
	plugin workspace.Plugin,
	platform Platform,
	out string,
	keepFolder bool,
) (string, error) {
	manifest, err := workspace.ReadManifest(plugin.Dir)
	if err != nil {
		return "", err
	}

	// A run that was killed may have left this folder.
	staging := filepath.Join(out, "."+plugin.Module+".partial")
	if err := os.RemoveAll(staging); err != nil {
		return "", err
	}
	defer os.RemoveAll(staging)
	if err := Folder(ctx, plugin, platform, staging); err != nil {
		return "", err
	}

	name := fmt.Sprintf("%s-%s-%s-%s.tgz", plugin.Module, manifest.Version, platform.OS, platform.Arch)
	archive := filepath.Join(out, name)
	if err := Archive(staging, archive, gzip.DefaultCompression); err != nil {
		return "", err
	}
	if _, err := PlatformPackage(staging, platform, filepath.Join(out, NPMFolder)); err != nil {
		return "", err
	}
	if !keepFolder {
		return archive, nil
	}

	folder := filepath.Join(out, plugin.Module)
	for _, old := range []string{folder, folder + ".git"} {
		if err := os.RemoveAll(old); err != nil {
			return "", err
		}
	}
	if err := os.Rename(staging, folder); err != nil {
		return "", err
	}
	return archive, Repository(ctx, folder, manifest.Name+" "+manifest.Version)
}

// Archive writes a package's folder as npm would, under "package/". The level is one of gzip's.
func Archive(dir, path string, level int) error {
	all, err := readFolder(dir)
	if err != nil {
		return err
	}
	return all.archive(path, level)
}

// contents are the files of a package, by their paths within it.
type contents map[string][]byte

func readFolder(dir string) (contents, error) {
	all := contents{}
	folder := os.DirFS(dir)
	err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		all[name], err = fs.ReadFile(folder, name)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("read the package in %s: %w", dir, err)
	}
	return all, nil
}

func (c contents) archive(path string, level int) error {
	packed, err := c.tarball(level)
	if err != nil {
		return fmt.Errorf("make the archive %s: %w", path, err)
	}
	return os.WriteFile(path, packed, 0o644)
}

func (c contents) tarball(level int) ([]byte, error) {
	var packed bytes.Buffer
	zipper, err := gzip.NewWriterLevel(&packed, level)
	if err != nil {
		return nil, err
	}
	writer := tar.NewWriter(zipper)
	for _, name := range slices.Sorted(maps.Keys(c)) {
		if err := addFile(writer, name, c[name]); err != nil {
			return nil, err
		}
	}
	if err := writer.Close(); err != nil {
		return nil, err
	}
	if err := zipper.Close(); err != nil {
		return nil, err
	}
	return packed.Bytes(), nil
}

func addFile(writer *tar.Writer, name string, content []byte) error {
	header := &tar.Header{Name: "package/" + name, Mode: 0o644, Size: int64(len(content)), ModTime: stamp}
	if isBinary(name) || name == "run.js" {
		header.Mode = 0o755
	}
	if err := writer.WriteHeader(header); err != nil {
		return err
	}
	_, err := writer.Write(content)
	return err
}

// Repository makes a bare repository beside a package's folder, with the
// package as its one commit. The user's own git settings have no say in it.
func Repository(ctx context.Context, folder, message string) error {
	env := []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}
	date := stamp.Format(time.RFC3339)
	for _, role := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		env = append(env, role+"_NAME=Clawcrew", role+"_EMAIL=pack@clawcrew.invalid", role+"_DATE="+date)
	}
	bare := folder + ".git"
	for _, args := range [][]string{
		{"init", "--bare", "--initial-branch=main", "--template=", bare},
		{"--git-dir", bare, "--work-tree", folder, "add", "--all", "--force"},
		{"--git-dir", bare, "--work-tree", folder, "commit", "--message", message},
	} {
		if _, err := workspace.Output(workspace.Command(ctx, folder, env, "git", args...)); err != nil {
			return err
		}
	}
	return nil
}

func writeChecksums(out string) error {
	names, err := fs.Glob(os.DirFS(out), "*.tgz")
	if err != nil {
		return err
	}
	var sums bytes.Buffer
	for _, name := range names {
		content, err := os.ReadFile(filepath.Join(out, name))
		if err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(content), name)
	}
	return os.WriteFile(filepath.Join(out, Checksums), sums.Bytes(), 0o644)
}
