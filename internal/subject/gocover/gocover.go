// Package gocover reads what a controller that was built with go build -cover has run.
package gocover

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/model/result"
)

// Read merges the counters in dir. It returns nil if the controller was built without them.
func Read(ctx context.Context, dir string) (*result.Code, error) {
	files, _ := os.ReadDir(dir) // No folder is no counters.
	if len(files) == 0 {
		return nil, nil
	}
	if !slices.ContainsFunc(files, func(file fs.DirEntry) bool { return strings.HasPrefix(file.Name(), "covcounters.") }) {
		return nil, errors.New("a Go program writes its counters as it exits, and this one dies of SIGTERM; have it return from main, as with signal.NotifyContext")
	}
	profile, err := covdata(ctx, dir, "textfmt", "-o=/dev/stdout")
	if err != nil {
		return nil, err
	}
	functions, err := covdata(ctx, dir, "func")
	if err != nil {
		return nil, err
	}
	return summarize(profile, functions), nil
}

func covdata(ctx context.Context, dir string, args ...string) ([]byte, error) {
	out, err := exec.CommandContext(ctx, "go", slices.Concat([]string{"tool", "covdata"}, args, []string{"-i=" + dir})...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, fmt.Errorf("go tool covdata: %s", bytes.TrimSpace(exit.Stderr))
	}
	return out, err
}

// Copy adds the files in dir to another folder.
func Copy(dir, to string) error {
	files, _ := os.ReadDir(dir) // No folder is no counters.
	for _, file := range files {
		content, err := os.ReadFile(filepath.Join(dir, file.Name()))
		if err == nil {
			err = os.WriteFile(filepath.Join(to, file.Name()), content, 0o644)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

var (
	functionLine = regexp.MustCompile(`(?m)^(.+):(\d+):\s+(\S+)\s+([\d.]+)%$`)
	reachedBlock = regexp.MustCompile(`(?m)^(.+:\d+)\.\d+,\S+ \d+ [1-9]\d*$`)
	reconciles   = regexp.MustCompile(`(^|\.)([rR]econcile|[sS]ync)([A-Z]\w*)?$`)
	generated    = regexp.MustCompile(`(^|/)zz_generated[^/]*$|\.pb\.go$`)
)

// summarize counts the functions in and below the packages that reconcile, or in all if none seems to.
func summarize(profile, functions []byte) *result.Code {
	lines := functionLine.FindAllStringSubmatch(string(functions), -1)
	var packages []string
	for _, line := range lines {
		if reconciles.MatchString(line[3]) {
			packages = append(packages, path.Dir(line[1])+"/")
		}
	}
	// A function with no statement is at 0% even if it has run.
	entered := map[string]bool{}
	for _, block := range reachedBlock.FindAllStringSubmatch(string(profile), -1) {
		entered[block[1]] = true
	}
	code := &result.Code{Profile: profile}
	for _, line := range lines {
		file, place, name := line[1], line[1]+":"+line[2], strings.TrimPrefix(line[3], "*")
		if generated.MatchString(file) || len(packages) > 0 && !slices.ContainsFunc(packages, func(p string) bool { return strings.HasPrefix(file, p) }) {
			continue
		}
		if code.Functions++; line[4] == "0.0" && !entered[place] {
			code.Unreached = append(code.Unreached, result.Function{Name: name, Place: place})
		}
	}
	return code
}
