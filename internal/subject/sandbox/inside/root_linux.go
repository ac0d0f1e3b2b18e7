package inside

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// root is a view of the machine's files, in which mount points can be made without writing to the machine's folders.
type root struct {
	path string
	// own holds the folders that are not the machine's.
	own map[string]bool
}

func buildRoot(path string, mounts []Mount) error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return fmt.Errorf("part the mounts from the machine's: %w", err)
	}
	r := root{path, map[string]bool{}}
	if err := r.cover(path, "/"); err != nil {
		return err
	}
	for _, m := range mounts {
		if err := r.mount(m); err != nil {
			return fmt.Errorf("mount %s: %w", m.Target, err)
		}
	}
	return nil
}

func enterRoot(path string) error {
	dir, err := unix.Getwd()
	if err != nil {
		return fmt.Errorf("find the current folder: %w", err)
	}
	if err := unix.Chroot(path); err != nil {
		return fmt.Errorf("change the root: %w", err)
	}
	return os.Chdir(dir)
}

func (r root) mount(m Mount) error {
	source, err := os.Stat(m.Source)
	if err != nil {
		return err
	}
	at, names := r.path, strings.Split(strings.Trim(m.Target, "/"), "/")
	for i, name := range names {
		if err := r.ensure(at, name, i < len(names)-1 || source.IsDir()); err != nil {
			return err
		}
		at = filepath.Join(at, name)
	}
	r.own[at] = !m.Foreign
	return bind(m.Source, at)
}

// ensure gives dir an entry that is a folder, or else a file.
func (r root) ensure(dir, name string, folder bool) error {
	path := filepath.Join(dir, name)
	if info, err := os.Lstat(path); err == nil && info.IsDir() == folder && info.Mode()&os.ModeSymlink == 0 {
		return nil
	}
	if !r.own[dir] {
		if err := r.cover(dir, dir); err != nil {
			return err
		}
	}
	// Whatever is in the way is now a link or a mount point of ours.
	_ = unix.Unmount(path, unix.MNT_DETACH|unix.UMOUNT_NOFOLLOW)
	_ = os.Remove(path)
	r.own[path] = true
	return makeMountPoint(path, folder)
}

// cover puts a folder in memory over dir, and shows in it each entry of source.
func (r root) cover(dir, source string) error {
	fd, err := unix.Open(source, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return fmt.Errorf("open %s: %w", source, err)
	}
	defer unix.Close(fd)
	entries, _ := os.ReadDir(source) // What the user may not list is left out.
	if err := unix.Mount("tmpfs", dir, "tmpfs", 0, "mode=755"); err != nil {
		return fmt.Errorf("mount a tmpfs: %w", err)
	}
	r.own[dir] = true
	if dir == r.path {
		// Or the folder that the root lies in would bring along a copy of it.
		if err := unix.Mount("", dir, "", unix.MS_UNBINDABLE, ""); err != nil {
			return fmt.Errorf("make the root unbindable: %w", err)
		}
	}
	for _, entry := range entries {
		err := show(fmt.Sprintf("/proc/self/fd/%d/%s", fd, entry.Name()), filepath.Join(dir, entry.Name()), entry)
		if err != nil && !errors.Is(err, os.ErrNotExist) && !errors.Is(err, os.ErrPermission) {
			return fmt.Errorf("show %s: %w", entry.Name(), err)
		}
	}
	return nil
}

func show(from, to string, entry os.DirEntry) error {
	if entry.Type() == os.ModeSymlink {
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return os.Symlink(target, to)
	}
	if err := makeMountPoint(to, entry.IsDir()); err != nil {
		return err
	}
	return bind(from, to)
}

func makeMountPoint(path string, folder bool) error {
	if folder {
		return os.Mkdir(path, 0o755)
	}
	return os.WriteFile(path, nil, 0o600)
}

func bind(from, to string) error { return unix.Mount(from, to, "", unix.MS_BIND|unix.MS_REC, "") }
