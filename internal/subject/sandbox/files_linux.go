package sandbox

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/subject/sandbox/inside"
)

func planFor(program string, o Options) (inside.Plan, error) {
	plan := inside.Plan{Program: program, Hostname: o.Hostname, Root: filepath.Join(o.Dir, "root")}
	wanted, err := systemFiles(o)
	if err != nil {
		return plan, err
	}
	maps.Copy(wanted, o.Mounts)
	here, err := os.Getwd()
	if err != nil {
		return plan, err
	}
	absolute, _ := filepath.Abs(program) // It fails only if Getwd does.
	mentions := append([]string{resolve(here), absolute, resolve(absolute), o.Dir}, o.Mentions...)

	byTarget := map[string]inside.Mount{}
	if o.HidesHome {
		if byTarget, err = homeMounts(absolute, here, o); err != nil {
			return plan, err
		}
	}
	for _, path := range slices.Sorted(maps.Keys(wanted)) {
		target := resolve(path)
		for _, name := range mentionedIn(target, mentions) {
			kept := filepath.Join(target, name)
			if exists(kept) && !exists(filepath.Join(wanted[path], name)) && byTarget[kept].Source == "" {
				byTarget[kept] = inside.Mount{Source: kept, Target: kept, Foreign: true}
			}
		}
		byTarget[target] = inside.Mount{Source: wanted[path], Target: target}
	}
	for _, target := range slices.Sorted(maps.Keys(byTarget)) {
		plan.Mounts = append(plan.Mounts, byTarget[target])
	}
	return plan, os.MkdirAll(plan.Root, 0o700)
}

var hostsLine = regexp.MustCompile(`(?m)^hosts:.*$`)

// systemFiles lays out what every container has of its own, and returns it by its path inside.
func systemFiles(o Options) (map[string]string, error) {
	switches, _ := os.ReadFile("/etc/nsswitch.conf") // musl has none.
	files := map[string]string{
		"/etc/resolv.conf":   "nameserver " + nameServer.Addr().String() + "\n",
		"/etc/hosts":         fmt.Sprintf("127.0.0.1 localhost\n::1 localhost\n%s %s\n", o.IP, o.Hostname),
		"/etc/nsswitch.conf": hostsLine.ReplaceAllString(string(switches), "") + "\nhosts: files dns\n",
	}
	folders := []string{"/tmp"}
	if exists("/var/run/nscd") { // It would look names up outside.
		folders = append(folders, "/var/run/nscd")
	}
	mounts := map[string]string{}
	for _, path := range folders {
		mounts[path] = filepath.Join(o.Dir, filepath.Base(path))
		if err := os.MkdirAll(mounts[path], 0o700); err != nil {
			return nil, err
		}
	}
	for path, content := range files {
		mounts[path] = filepath.Join(o.Dir, filepath.Base(path))
		if err := os.WriteFile(mounts[path], []byte(content), 0o600); err != nil {
			return nil, err
		}
	}
	return mounts, nil
}

// mentionedIn returns the names that follow a folder's path in the texts. A name may end where a word does, or only at a slash.
func mentionedIn(folder string, texts []string) (names []string) {
	for _, text := range texts {
		for _, rest := range strings.Split(text, folder+"/")[1:] {
			name, _, _ := strings.Cut(rest, "/")
			names = append(names, name, name[:strings.IndexAny(name+" ", " \t\n\"':;,)")])
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" || name == "." || name == ".." })
}

// resolve follows the links in as much of a path as the machine has.
func resolve(path string) string {
	path = filepath.Join("/", path)
	if real, err := filepath.EvalSymlinks(path); err == nil || path == "/" {
		return real
	}
	return filepath.Join(resolve(filepath.Dir(path)), filepath.Base(path))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
