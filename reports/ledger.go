package reports

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// ledgerFile lists what Reconverge has written to a folder, as sha256sum would.
const ledgerFile = ".reconverge-files"

// signatures are near the start of the reports that every invocation writes.
var signatures = map[string]string{
	htmlFile: " · Reconverge</title>", junitFile: `<testsuites name="reconverge"`, summaryFile: "## Reconverge: ",
}

// ledger tells the files that may be replaced or removed from the user's. An edited file is the user's.
type ledger struct {
	// sums has, for each name, the content that was or is being written.
	sums map[string]sets.Set[string]
}

func readLedger(root *os.Root) *ledger {
	l := &ledger{sums: map[string]sets.Set[string]{}}
	content, _ := readRegular(root, ledgerFile)
	for line := range strings.Lines(string(content)) {
		if sum, name, found := strings.Cut(strings.TrimSuffix(line, "\n"), "  "); found {
			l.add(name, sum)
		}
	}
	if !l.owns(root, jsonFile) {
		l.adopt(root)
	}
	return l
}

// adopt takes a report's word for its files where it has come without the ledger, as in a CI system's artifact.
func (l *ledger) adopt(root *os.Root) {
	if _, err := readRegular(root, jsonFile); err != nil {
		return
	}
	previous, err := readJSON(root)
	if previous == nil {
		return
	}
	names := append(slices.Collect(maps.Keys(signatures)), jsonFile)
	if err == nil {
		names = append(names, namedFiles(previous)...)
	}
	for _, name := range names {
		content, err := readRegular(root, name)
		if err == nil && bytes.Contains(content[:min(len(content), 1024)], []byte(signatures[name])) {
			l.add(name, checksum(content))
		}
	}
}

func (l *ledger) add(name, sum string) { l.sums[name] = l.sums[name].Union(sets.New(sum)) }

func (l *ledger) owns(root *os.Root, name string) bool {
	if l.sums[name] == nil {
		return false
	}
	content, err := readRegular(root, name)
	return err == nil && l.sums[name].Has(checksum(content))
}

// isForeign reports whether something that is not ours has the name.
func (l *ledger) isForeign(root *os.Root, name string) bool {
	_, err := root.Lstat(name)
	return err == nil && !l.owns(root, name)
}

// announce enters files before they take their places, so that an invocation which is killed leaves none unlisted.
func (l *ledger) announce(root *os.Root, files []file) error {
	var lines []byte
	for _, f := range files {
		sum := checksum(f.content)
		l.add(f.name, sum)
		lines = fmt.Appendf(lines, "%s  %s\n", sum, f.name)
	}
	out, err := root.OpenFile(ledgerFile, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	_, err = out.Write(lines)
	return errors.Join(err, out.Close())
}

// compact leaves only the entries of the files that are there.
func (l *ledger) compact(root *os.Root) error {
	var lines []byte
	for _, name := range slices.Sorted(maps.Keys(l.sums)) {
		if content, err := readRegular(root, name); err == nil && l.sums[name].Has(checksum(content)) {
			lines = fmt.Appendf(lines, "%s  %s\n", checksum(content), name)
		}
	}
	return replaceAll(root, []file{{ledgerFile, lines}}, func() error { return nil })
}

func checksum(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// readRegular follows no link, and waits for no pipe.
func readRegular(root *os.Root, name string) ([]byte, error) {
	if info, err := root.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return nil, fs.ErrNotExist
	}
	return root.ReadFile(name)
}
