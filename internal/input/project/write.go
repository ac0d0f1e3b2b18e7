package project

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/reconverge/reconverge/internal/input/yamltree"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// The files of objects that the project does not have itself.
const (
	crdsFile    = "reconverge-crds.yaml"
	samplesFile = "reconverge-samples.yaml"
)

// File is one that init writes in the project's folder.
type File struct {
	Name    string
	Content []byte
}

// Files returns the configuration file with what a search can choose, after those that hold other modules' CRDs and the samples that were made.
func Files(c Config, borrowed, made scenario.Objects) (files []File) {
	if len(borrowed) > 0 {
		c.CRDs = append(slices.Clip(c.CRDs), crdsFile)
		files = append(files, File{crdsFile, documents("The CRDs of other projects, from the modules that go.mod names.", borrowed)})
	}
	if len(made) > 0 {
		c.Manifests = slices.Insert(slices.Clone(c.Manifests), 0, samplesFile)
		files = append(files, File{samplesFile, documents("What the project's samples lack. Edit it freely.", made)})
	}
	return append(files, File{FileName, c.render()})
}

func documents(comment string, objects scenario.Objects) []byte {
	content := []byte("# " + comment + "\n")
	for _, obj := range objects {
		document, _ := yaml.Marshal(obj.Object) // It was decoded from JSON.
		content = append(append(content, "---\n"...), document...)
	}
	return content
}

func (c Config) render() []byte {
	var out strings.Builder
	fmt.Fprintf(&out, "# Settings for `reconverge explore`. Paths are relative to this file.\napiVersion: %s\nkind: %s\n\n", scenario.APIVersion, kind)
	list := func(name string, items []string) {
		if len(items) > 0 {
			fmt.Fprintf(&out, "%s: %s\n", name, flow(items))
		}
	}
	text := func(name, value string) {
		if value != "" {
			fmt.Fprintf(&out, "%s: %s\n", name, quoted(value))
		}
	}
	list("install", c.Install)
	list("values", c.Values)
	list("set", c.Set)
	text("namespace", c.Surroundings.Namespace)
	list("crds", c.CRDs)
	list("manifests", c.Manifests)
	list("alternatives", c.Alternatives)
	list("webhooks", c.Webhooks)
	text("kubernetesVersion", c.KubernetesVersion)
	if len(c.Command) > 0 {
		out.WriteString("# The folder of a Go main package is built. Each run fills in words such as {port}.\n")
	}
	list("command", c.Command)
	if subject := c.Surroundings.Subject; subject.Container != "" || subject.Sandbox != "" {
		out.WriteString("subject:\n")
		text("  container", subject.Container)
		text("  sandbox", string(subject.Sandbox))
	}
	if len(c.Surroundings.Controllers) > 0 {
		out.WriteString("controllers:\n")
	}
	for _, p := range c.Surroundings.Controllers {
		text("  - name", p.Name)
		text("    container", p.Container)
		list("    command", p.Command)
	}
	if len(c.Env) > 0 {
		out.WriteString("env:\n")
	}
	for _, name := range slices.Sorted(maps.Keys(c.Env)) {
		fmt.Fprintf(&out, "  %s: %s\n", name, strconv.Quote(c.Env[name]))
	}
	return []byte(out.String() + acceptExample)
}

const acceptExample = "\n# Findings that are by design.\n# accept:\n#   - id: the ID in the report\n#     reason: why this is right\n"

// OnlyAccepts reports whether a configuration file has accepted findings and no other setting, as accept alone leaves it.
func OnlyAccepts(path string) bool {
	content, _ := yamltree.ReadBytes(path) // It does not parse then.
	root, err := parse(path, content)
	return err == nil && slices.Equal(slices.Sorted(maps.Keys(root.Plain().(map[string]any))), []string{"accept", "apiVersion", "kind"})
}

// AddTo puts the settings of a configuration file from [Files] at the end of one that only accepts findings.
func (f File) AddTo(path string) error {
	content, err := yamltree.ReadBytes(path)
	if err != nil {
		return located(err)
	}
	_, settings, _ := strings.Cut(strings.TrimSuffix(string(f.Content), acceptExample), "\n\n")
	content = append(content, "\n"+settings...)
	if _, err := parse(path, content); err != nil {
		return fmt.Errorf("%s has a layout that cannot be added to; move it away, and copy its accept into the new one", path)
	}
	return replaceFile(path, content)
}

func flow(items []string) string {
	var texts []string
	for _, item := range items {
		texts = append(texts, quoted(item))
	}
	return "[" + strings.Join(texts, ", ") + "]"
}

var plainWord = regexp.MustCompile(`^[A-Za-z./][\w./=-]*$`)

// quoted leaves a word as it is if YAML reads it as that text.
func quoted(word string) string {
	var read any
	if plainWord.MatchString(word) && yaml.Unmarshal([]byte(word), &read) == nil && read == word {
		return word
	}
	return strconv.Quote(word)
}
