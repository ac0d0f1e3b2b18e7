package yamltree

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/reconverge/reconverge/internal/model/object"
)

// The limits of one file.
const (
	MaxBytes = 64 << 20
	MaxDepth = object.MaxDepth
	// MaxAliased is the number of values that aliases may add.
	MaxAliased = 500_000
	// MaxValues is the number of entries in all maps and lists.
	MaxValues = 2_000_000
	// MaxObjects is also the limit of a folder, a kustomization and a scenario.
	MaxObjects = 20_000
)

// ReadFile returns the documents of a file that are not empty.
func ReadFile(path string) ([]*Node, error) {
	data, err := ReadBytes(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// ReadBytes returns the content of a file that is within the limit of size.
func ReadBytes(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, FileError(path, err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, FileError(path, err)
	}
	var data bytes.Buffer
	if info.Size() <= MaxBytes { // That of a pipe says nothing.
		data.Grow(int(info.Size()) + bytes.MinRead)
		if _, err := data.ReadFrom(io.LimitReader(file, MaxBytes+1)); err != nil {
			return nil, FileError(path, err)
		}
	}
	if info.Size() > MaxBytes || data.Len() > MaxBytes {
		return nil, FileError(path, fmt.Errorf("the file is larger than the limit of %d MiB", MaxBytes>>20))
	}
	return data.Bytes(), nil
}

// FileError returns an [*Error] about a file as a whole.
func FileError(path string, err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return &Error{File: path, Err: err}
}

// Parse returns the documents in data that are not empty.
func Parse(file string, data []byte) ([]*Node, error) { return ParseLeniently(file, data, nil) }

// ParseLeniently is [Parse] for the files of Helm and kuttl, to which the last of two equal keys counts. It tells warn of each.
func ParseLeniently(file string, data []byte, warn func(duplicate error)) ([]*Node, error) {
	if err := checkCounts(file, data); err != nil {
		return nil, err
	}
	var documents []*Node
	b := builder{file: file, open: map[*yaml.Node]bool{}, bangs: findBangs(data), warn: warn}
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, syntaxError(file, data, err)
		}
		root, err := b.build(document.Content[0], 0)
		if err != nil {
			return nil, err
		}
		if !root.IsNull() {
			documents = append(documents, root)
		}
	}
}

var (
	lineMessage = regexp.MustCompile(`^line (\d+): (.*)`)
	// countsFromZero matches the messages of the library's parser; those of its scanner count lines from one.
	countsFromZero = regexp.MustCompile(`^did not find expected (key|node|<|',' or|'-' ind)|^found (undefined tag|duplicate %|incompatible)`)
	noBreakSpace   = regexp.MustCompile(`(?m)^ *([\w-]+:|-)?\x{a0}`)
	unknownAnchor  = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)
)

// syntaxError gives the parser's message a line where it has none, and plainer words.
func syntaxError(file string, data []byte, err error) error {
	line, message := 1, strings.TrimPrefix(err.Error(), "yaml: ")
	lineAt := func(offset int) int { return 1 + bytes.Count(data[:max(offset, 0)], []byte("\n")) }
	if m := lineMessage.FindStringSubmatch(message); m != nil {
		line, _ = strconv.Atoi(m[1])
		message = m[2]
		if countsFromZero.MatchString(message) {
			line++
		}
	}
	switch anchor := unknownAnchor.FindStringSubmatch(message); {
	case anchor != nil:
		// The parser's message would quote a password that starts with a star.
		line = lineAt(bytes.Index(data, []byte("*"+anchor[1])))
		message = "an alias names no anchor; put text that starts with * in quotes"
	case strings.Contains(message, "UTF-8") || strings.Contains(message, "control characters"):
		line = lineAt(bytes.IndexFunc(data, func(r rune) bool {
			return r == utf8.RuneError || unicode.IsControl(r) && !strings.ContainsRune("\t\r\n", r)
		}))
		message += "; save the file as plain UTF-8 text"
	case bytes.HasPrefix(data, []byte("```")):
		message = "remove the ``` lines of Markdown"
	case bytes.HasPrefix(data, []byte("//")):
		line, message = 1, "a comment starts with #, not //"
	case noBreakSpace.Match(data):
		line = lineAt(noBreakSpace.FindIndex(data)[0])
		message = "a no-break space, as in text copied from a web page, stands in place of a plain one"
	case strings.Contains(message, "exceeded max depth"):
		message = tooDeep
	case strings.Contains(message, "cannot start any token"):
		message += "; indent with spaces, not tabs, and put text that starts with @, ` or % in quotes"
	case strings.Contains(message, "expected comment or line break"), strings.Contains(message, "expected alphabetic"):
		message += "; put text that starts with !, &, *, | or > in quotes"
	case strings.Contains(message, "mapping values are not allowed"):
		message += `; check the indentation, and put text that holds ": " in quotes`
	case strings.Contains(message, "did not find expected key"), strings.Contains(message, "expected '-' indicator"):
		message += "; check the indentation and the quotes from here on"
	}
	return &Error{File: file, Line: line, Err: errors.New("not valid YAML: " + message)}
}
