// Package gobuild builds the Go main packages that commands name in place of a program.
package gobuild

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/mod/modfile"

	"github.com/reconverge/reconverge/internal/proc"
)

// IsPackage reports whether the first word of a command is the path of a folder with Go files.
func IsPackage(word string) bool {
	entries, _ := os.ReadDir(word) // A program is no folder.
	return strings.Contains(word, "/") && slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return filepath.Ext(entry.Name()) == ".go" })
}

// Check returns an error if the first word of a command can be neither run nor built.
func Check(word string) error {
	if IsPackage(word) {
		word = "go"
	}
	_, err := exec.LookPath(word)
	return err
}

var (
	mu sync.Mutex
	// built has the program of each folder. One build serves all the runs of this process.
	built = map[string]string{}
)

// Program returns what to execute for the first word of a command: the word itself, unless it is a package.
func Program(ctx context.Context, word string) (string, error) {
	if !IsPackage(word) {
		return word, nil
	}
	folder, err := filepath.Abs(word)
	if err != nil {
		return "", err
	}
	mu.Lock()
	defer mu.Unlock()
	if built[folder] != "" {
		return built[folder], nil
	}
	out, err := proc.TempDir("build")
	if err != nil {
		return "", err
	}
	program := filepath.Join(out, filepath.Base(folder))
	// Stamping the version would run git, with the project's own settings.
	if _, err := goIn(ctx, folder, "build", "-buildvcs=false", "-o", program, "."); err != nil {
		return "", fmt.Errorf("go build fails in %s: %w", word, err)
	}
	if _, err := exec.LookPath(program); err != nil {
		return "", fmt.Errorf("%s is no main package", word)
	}
	built[folder] = program
	return program, nil
}

// Modules returns the folders of the modules that a go.mod requires directly, as far as they can be had.
func Modules(ctx context.Context, goMod string) (folders []string) {
	content, _ := os.ReadFile(goMod)
	file, err := modfile.ParseLax(goMod, content, nil)
	if err != nil {
		return nil // The build will say so.
	}
	var wanted []string
	for _, required := range file.Require {
		if !required.Indirect {
			wanted = append(wanted, required.Mod.String())
		}
	}
	elsewhere, err := proc.TempDir("modules") // In the project, go would write to go.sum.
	if err != nil || len(wanted) == 0 {
		return nil
	}
	output, _ := goIn(ctx, elsewhere, append([]string{"mod", "download", "-json"}, wanted...)...) // It goes on past a module that fails.
	for decoder := json.NewDecoder(bytes.NewReader(output)); ; {
		var module struct{ Dir string }
		if decoder.Decode(&module) != nil {
			return folders
		}
		if module.Dir != "" {
			folders = append(folders, module.Dir)
		}
	}
}

func goIn(ctx context.Context, folder string, args ...string) ([]byte, error) {
	scratch, err := proc.TempDir("go")
	if err != nil {
		return nil, err
	}
	var output, complaints bytes.Buffer
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = folder, &output, &complaints
	cmd.Env = append(cmd.Environ(), "GOTMPDIR="+scratch, "TMPDIR="+scratch)
	if err := proc.Run(ctx, cmd, nil); err != nil {
		lines := slices.DeleteFunc(strings.Split(strings.TrimSpace(complaints.String()), "\n"), func(line string) bool { return strings.HasPrefix(line, "go: downloading") })
		return output.Bytes(), fmt.Errorf("%w\n%s", err, strings.Join(lines, "\n"))
	}
	return output.Bytes(), nil
}
