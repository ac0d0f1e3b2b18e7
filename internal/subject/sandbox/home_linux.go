package sandbox

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/reconverge/reconverge/internal/subject/sandbox/inside"
)

var (
	// besideBin is what the programs in a bin folder load. The rest may hold keys, as ~/.cargo and ~/.local do.
	besideBin = []string{"lib", "lib64", "libexec", "pyvenv.cfg"}
	// scriptTypes load the files beside them.
	scriptTypes = []string{".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".sh", ".jar", ".dll"}
	// libraries are where a program keeps code in the home folder, by its name without a version.
	libraries = map[string][]string{"python": {".local/lib"}, "go": {"go/pkg/mod", ".cache/go-build"}}
)

// homeMounts put an empty folder over the user's home, and show in it what the program needs. They are by target.
func homeMounts(program, here string, o Options) (map[string]inside.Mount, error) {
	homes := []string{os.Getenv("HOME")}
	if account, err := user.Current(); err == nil {
		homes = append(homes, account.HomeDir)
	}
	mounts := map[string]inside.Mount{}
	for i, path := range homes {
		if info, err := os.Stat(path); err != nil || !info.IsDir() || resolve(path) == "/" {
			continue
		}
		h := home{path: resolve(path), spelt: filepath.Clean(path)}
		empty := filepath.Join(o.Dir, "home-"+strconv.Itoa(i))
		if err := os.MkdirAll(empty, 0o700); err != nil {
			return nil, err
		}
		h.showNeeds(program, here, append([]string{o.Dir}, o.Mentions...))
		for _, shown := range h.shown {
			if !slices.ContainsFunc(h.shown, func(other string) bool { return isBelow(shown, other) }) {
				mounts[shown] = inside.Mount{Source: shown, Target: shown, Foreign: true}
			}
		}
		mounts[h.path] = inside.Mount{Source: empty, Target: h.path}
	}
	return mounts, nil
}

// home gathers the paths that stay visible in a home folder.
type home struct {
	// spelt is the path before its links are followed.
	path, spelt     string
	shown, programs []string
}

func (h *home) showNeeds(program, here string, mentions []string) {
	h.show(here)
	if resolve(here) == h.path {
		// The project is the home folder itself, whose settings and keys have names that begin with a dot.
		entries, _ := os.ReadDir(here)
		for _, entry := range entries {
			if !strings.HasPrefix(entry.Name(), ".") {
				h.show(entry.Name())
			}
		}
	}
	h.showProgram(program)
	for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
		h.showBin(folder)
	}
	isSeparator := func(r rune) bool { return strings.ContainsRune(" \t\n\"':;,()=", r) }
	for _, text := range mentions {
		_, value, _ := strings.Cut(text, "=")
		for _, word := range append(strings.FieldsFunc(text, isSeparator), text, value) {
			if h.show(word); slices.Contains(scriptTypes, filepath.Ext(word)) && exists(word) {
				h.show(filepath.Dir(word))
			}
			h.showProgram(word)
		}
	}
}

// showProgram shows a program, each link that leads to it, what is installed with it, and its interpreter.
func (h *home) showProgram(name string) {
	path, err := exec.LookPath(name)
	if path, _ = filepath.Abs(path); err != nil || slices.Contains(h.programs, path) {
		return
	}
	h.programs = append(h.programs, path)
	h.show(path)
	if bin := filepath.Dir(path); filepath.Base(bin) == "bin" {
		h.showBin(bin)
		// Deeper down, as in ~/sdk/go1.26, the folder belongs to this program alone.
		if prefix := filepath.Dir(bin); filepath.Dir(resolve(prefix)) != h.path {
			h.show(prefix)
		}
	}
	for _, folder := range libraries[strings.TrimRight(filepath.Base(path), "0123456789.")] {
		h.show(filepath.Join(h.path, folder))
	}
	if target, err := os.Readlink(path); err == nil {
		if !filepath.IsAbs(target) {
			target = filepath.Join(resolve(filepath.Dir(path)), target)
		}
		h.showProgram(target)
	}
	for _, word := range interpreterOf(path) {
		h.showProgram(word)
	}
}

func (h *home) showBin(folder string) {
	h.show(folder)
	for _, name := range besideBin {
		h.show(filepath.Join(folder, "..", name))
	}
	// A version manager's shims, such as pyenv's, start what is anywhere in its folder.
	if filepath.Base(folder) == "shims" {
		h.show(filepath.Dir(folder))
	}
}

// show passes over what is not in the home folder, and what would bring all of it back.
func (h *home) show(path string) {
	if path == "" || !exists(path) {
		return
	}
	path, _ = filepath.Abs(path) // It fails only without a current folder.
	target := resolve(path)
	if target == h.path || target == "/" || isBelow(h.path, target) {
		return
	}
	if isBelow(path, h.spelt) {
		path = h.path + strings.TrimPrefix(path, h.spelt)
	}
	for _, path := range []string{path, target} {
		if isBelow(path, h.path) && !slices.Contains(h.shown, path) {
			h.shown = append(h.shown, path)
		}
	}
}

func isBelow(path, folder string) bool { return strings.HasPrefix(path, folder+"/") }

// interpreterOf returns the words of a script's #! line.
func interpreterOf(path string) []string {
	const longest = 256
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	line, _ := bufio.NewReader(io.LimitReader(file, longest)).ReadString('\n')
	if words, isScript := strings.CutPrefix(line, "#!"); isScript {
		return strings.Fields(words)
	}
	return nil
}
