package pack

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/tools/internal/workspace"
)

// Checksums is the file that lists the archives' digests, as sha256sum writes it.
const Checksums = "SHA256SUMS"

// stamp is the time of every packed file and commit, so that packing is reproducible.
var stamp = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// Dist writes into out, for each plugin, an archive for each platform, and a
// folder and a git repository for one: this machine's if it is among them, else
// the first. It returns the archives' paths.
func Dist(
	ctx context.Context,
	plugins []workspace.Plugin,
	platforms []Platform,
	out string,
) (archives []string, err error) {
	if out, err = filepath.Abs(out); err != nil {
		return nil, err
	}
	unpacked := platforms[max(slices.Index(platforms, Native), 0)]
	for _, plugin := range plugins {
		if folder := filepath.Join(out, plugin.Module); exists(folder) && !exists(filepath.Join(folder, "loader.js")) {
			return nil, fmt.Errorf("%s is there already, and is not a package; choose another --out", folder)
		}
		for _, platform := range platforms {
			archive, err := one(ctx, plugin, platform, out, platform == unpacked)
			if err != nil {
				return nil, err
			}
			archives = append(archives, archive)
		}
	}
	return archives, writeChecksums(out)
}

func one(ctx context.Context, plugin workspace.Plugin, platform Platform, out string, keepFolder bool) (string, error) {
	manifest, err := workspace.ReadManifest(plugin.Dir)
	if err != nil {
		return "", err
	}
	staging := filepath.Join(out, "."+plugin.Module+".partial")
	defer os.RemoveAll(staging)
	if err := errors.Join(os.RemoveAll(staging), Folder(ctx, plugin, platform, staging)); err != nil {
		return "", err
	}
	archive := filepath.Join(
		out,
		fmt.Sprintf("%s-%s-%s-%s.tgz", plugin.Module, manifest.Version, platform.OS, platform.Arch),
	)
	if err := Archive(staging, archive, gzip.DefaultCompression); err != nil || !keepFolder {
		return archive, err
	}
	folder := filepath.Join(out, plugin.Module)
	if err := errors.Join(os.RemoveAll(folder), os.RemoveAll(folder+".git"), os.Rename(staging, folder)); err != nil {
		return "", err
	}
	return archive, Repository(ctx, folder, manifest.Name+" "+manifest.Version)
}

// Archive writes a package's folder as npm would, under "package/", at a level of gzip's.
func Archive(dir, path string, level int) error {
	var packed bytes.Buffer
	zipper, err := gzip.NewWriterLevel(&packed, level)
	if err != nil {
		return err
	}
	writer := tar.NewWriter(zipper)
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		header := &tar.Header{Name: "package/" + name, Mode: 0o644, Size: int64(len(content)), ModTime: stamp}
		if strings.HasPrefix(name, "bin/") {
			header.Mode = 0o755
		}
		if err := writer.WriteHeader(header); err != nil {
			return err
		}
		_, err = writer.Write(content)
		return err
	})
	if err := errors.Join(err, writer.Close(), zipper.Close()); err != nil {
		return err
	}
	return os.WriteFile(path, packed.Bytes(), 0o644)
}

// Repository makes a bare repository beside a package's folder, with the
// package as its one commit. The user's own git settings have no say in it.
func Repository(ctx context.Context, folder, message string) error {
	env := []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}
	for _, role := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		env = append(
			env,
			role+"_NAME=Clawcrew",
			role+"_EMAIL=pack@clawcrew.invalid",
			role+"_DATE="+stamp.Format(time.RFC3339),
		)
	}
	in := []string{"--git-dir=" + folder + ".git", "--work-tree=" + folder}
	for _, args := range [][]string{
		{"init", "--bare", "--initial-branch=main", "--template=", folder + ".git"},
		slices.Concat(in, []string{"add", "--all", "--force"}),
		slices.Concat(in, []string{"commit", "--message", message}),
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
