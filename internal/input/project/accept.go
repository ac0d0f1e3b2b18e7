package project

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/reconverge/reconverge/internal/input/yamltree"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// Accept adds a finding to those that a configuration file accepts, or gives it another reason. It makes the file
// if there is none. The paths in the file need not exist.
func Accept(path string, finding Accepted) error {
	content, err := yamltree.ReadBytes(path)
	if errors.Is(err, fs.ErrNotExist) {
		content, err = fmt.Appendf(nil, "apiVersion: %s\nkind: %s\n", scenario.APIVersion, kind), nil
	}
	if err == nil {
		content, err = withAccepted(path, content, finding)
	}
	if err != nil {
		return located(err)
	}
	return replaceFile(path, content)
}

// withAccepted changes no other line where the layout allows that. Otherwise it writes the file anew, with its comments.
func withAccepted(path string, content []byte, finding Accepted) ([]byte, error) {
	want, err := settingsWith(path, content, finding)
	if err != nil {
		return nil, err
	}
	for _, edit := range []func([]byte, *yaml.Node, Accepted) []byte{editLines, rewrite} {
		edited := edit(content, firstDocument(content), finding)
		if root, err := parse(path, edited); err == nil && reflect.DeepEqual(root.Plain(), want) {
			return edited, nil
		}
	}
	return nil, yamltree.FileError(path, errors.New("accept cannot be changed without changing other settings; add the id and the reason by hand"))
}

// settingsWith returns what the file is to hold.
func settingsWith(path string, content []byte, finding Accepted) (map[string]any, error) {
	root, err := parse(path, content)
	if err != nil {
		return nil, err
	}
	var c Config
	if list := root.Get("accept"); !list.IsNull() {
		if err := each(c.readAccepted)(list, "accept"); err != nil {
			return nil, err
		}
	}
	settings := root.Plain().(map[string]any)
	list, _ := settings["accept"].([]any)
	if at := slices.IndexFunc(c.Accept, func(a Accepted) bool { return a.ID == finding.ID }); at >= 0 {
		list[at].(map[string]any)["reason"] = finding.Reason
	} else {
		settings["accept"] = append(list, map[string]any{"id": finding.ID, "reason": finding.Reason})
	}
	return settings, nil
}

// firstDocument returns the first that is not empty, of a file that has been parsed before.
func firstDocument(content []byte) *yaml.Node {
	for decoder := yaml.NewDecoder(bytes.NewReader(content)); ; {
		var document yaml.Node
		if decoder.Decode(&document) != nil || document.Content[0].Kind == yaml.MappingNode {
			return &document
		}
	}
}

// entryOf returns a map's key and value, and the key after them. Each may be nil.
func entryOf(n *yaml.Node, name string) (key, value, next *yaml.Node) {
	for i := 0; i+1 < len(n.Content); i += 2 {
		if n.Content[i].Value == name {
			return n.Content[i], n.Content[i+1], append(slices.Clip(n.Content), nil)[i+2]
		}
	}
	return nil, nil, nil
}

// reasonOf returns the reason that a list gives for an ID, or nil.
func reasonOf(list *yaml.Node, id string) *yaml.Node {
	for _, item := range list.Content {
		if _, known, _ := entryOf(item, "id"); known != nil && known.Value == id {
			_, reason, _ := entryOf(item, "reason")
			return reason
		}
	}
	return nil
}

// editLines takes the file for one in block style. The caller checks the result.
func editLines(content []byte, document *yaml.Node, finding Accepted) []byte {
	root, lines, eol := document.Content[0], slices.Collect(strings.Lines(string(content))), "\n"
	if strings.HasSuffix(lines[0], "\r\n") {
		eol = "\r\n"
	}
	key, list, next := entryOf(root, "accept")
	if next != nil && next.Line > len(lines) || list != nil && list.Line > len(lines) {
		return nil // Its lines end in another way.
	}
	end, indent, added := len(lines), strings.Repeat(" ", root.Column-1), ""
	if next != nil {
		end = next.Line - 1
	}
	switch {
	case key == nil:
		added, indent = indent+"accept:"+eol, indent+"  "
	case len(list.Content) == 0:
		lines[key.Line-1] = strings.Replace(lines[key.Line-1], " []", "", 1)
		end, indent = key.Line, indent+"  "
	case reasonOf(list, finding.ID) != nil:
		return replaceScalar(lines, reasonOf(list, finding.ID), finding.Reason, eol)
	default:
		indent = strings.Repeat(" ", list.Column-1)
	}
	for end > 1 && isFiller(lines[end-1], key != nil) {
		end--
	}
	if !strings.HasSuffix(lines[end-1], "\n") {
		added = eol + added
	}
	added += indent + "- id: " + oneLine(finding.ID) + eol + indent + "  reason: " + oneLine(finding.Reason) + eol
	return []byte(strings.Join(slices.Insert(lines, end, added), ""))
}

func isFiller(line string, commentsToo bool) bool {
	line = strings.TrimSpace(line)
	return line == "" || line == "---" || line == "..." || commentsToo && strings.HasPrefix(line, "#")
}

func replaceScalar(lines []string, old *yaml.Node, text, eol string) []byte {
	line := []rune(lines[min(old.Line, len(lines))-1])
	lines[min(old.Line, len(lines))-1] = string(line[:min(old.Column-1, len(line))]) + strings.TrimSpace(oneLine(text)+" "+old.LineComment) + eol
	return []byte(strings.Join(lines, ""))
}

// oneLine returns text as a YAML scalar.
func oneLine(text string) string {
	n := yamltree.Text(text)
	if n.Style == yaml.LiteralStyle {
		n.Style = yaml.DoubleQuotedStyle
	}
	written, _ := yamltree.Write(n) // A scalar always encodes.
	return strings.TrimSuffix(string(written), "\n")
}

// rewrite quotes all that it adds, so that JSON stays JSON.
func rewrite(_ []byte, document *yaml.Node, finding Accepted) []byte {
	quoted := func(text string) *yaml.Node {
		return &yaml.Node{Kind: yaml.ScalarNode, Value: text, Style: yaml.DoubleQuotedStyle}
	}
	root := document.Content[0]
	_, list, _ := entryOf(root, "accept")
	if list == nil {
		list = &yaml.Node{}
		root.Content = append(root.Content, quoted("accept"), list)
	}
	if reason := reasonOf(list, finding.ID); reason != nil {
		reason.Value, reason.Tag, reason.Style = finding.Reason, "", yaml.DoubleQuotedStyle
	} else {
		item := &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{quoted("id"), quoted(finding.ID), quoted("reason"), quoted(finding.Reason)}}
		list.Kind, list.Tag, list.Value, list.Content = yaml.SequenceNode, "", "", append(list.Content, item)
	}
	written, _ := yamltree.Write(document) // The caller checks the result.
	return written
}

// replaceFile leaves the old content or the new, whatever happens. It keeps the file's mode, and links to it.
func replaceFile(path string, content []byte) error {
	mode := fs.FileMode(0o644)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".reconverge-")
	if err != nil {
		return yamltree.FileError(path, err)
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(content)
	if err = errors.Join(err, draft.Chmod(mode), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
