package manifest

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/reconverge/reconverge/internal/input/yamltree"
)

// checkedDisk vets each file before kustomize sees it. Kustomize has no switch
// against remote bases, and its errors give no lines and may quote Secrets.
type checkedDisk struct {
	filesys.FileSystem
	folder, shownAs string

	documents []*yamltree.Node
	objects   int
	secrets   []string
	// rawFiles are the inputs of generators, which need not be YAML whatever their names.
	rawFiles []string
	mistake  error
}

func (d *checkedDisk) ReadFile(path string) ([]byte, error) {
	shown := path
	if relative, err := filepath.Rel(d.folder, path); err == nil {
		shown = filepath.Join(d.shownAs, relative)
	}
	if _, err := os.Stat(path); err != nil || d.IsDir(path) {
		// Kustomize probes for files, and expects some to be missing.
		return d.FileSystem.ReadFile(path)
	}
	data, err := yamltree.ReadBytes(path)
	if err == nil {
		err = d.vet(path, shown, data)
	}
	if err != nil {
		d.mistake = cmp.Or(d.mistake, err)
		return nil, err
	}
	return data, nil
}

func (d *checkedDisk) vet(path, shown string, data []byte) error {
	if slices.Contains(d.rawFiles, path) && !isKustomization(path) {
		d.addSecrets(strings.Split(string(data), "\n")...)
		return nil
	}
	documents, err := yamltree.Parse(shown, data)
	if err != nil {
		return err
	}
	d.documents = append(d.documents, documents...)
	for _, document := range documents {
		if document.Get("metadata") != nil {
			d.objects++
		} else if items := document.Get("items"); items != nil {
			d.objects += len(items.Items)
		}
		if d.objects > yamltree.MaxObjects {
			return document.Errorf("%w", yamltree.ErrTooManyObjects)
		}
		if document.Str("kind") == "Secret" {
			d.addSecretNodes(scalars(document.Get("data")), scalars(document.Get("stringData")))
		}
		if isKustomization(path) {
			if err := d.vetKustomization(document, filepath.Dir(path)); err != nil {
				return err
			}
		}
	}
	return nil
}

// remote matches what kustomize would download or clone.
var remote = regexp.MustCompile(`(?i)^(git::|[a-z][a-z0-9+.-]*://|https?:|github\.com[/:]|[a-z][a-z0-9-]*@)`)

func (d *checkedDisk) vetKustomization(k *yamltree.Node, folder string) error {
	const instead = "run `kustomize build` yourself and give its output"
	for _, field := range k.Fields {
		// Kustomize reads its field names in any case.
		name := strings.ToLower(field.Name)
		var paths []*yamltree.Node
		switch name {
		case "generators", "transformers", "validators", "helmcharts", "helmchartinflationgenerator":
			if len(scalars(field.Value)) > 0 {
				return field.Key.Errorf("%s needs plugins, which are not run; %s", field.Name, instead)
			}
		case "resources", "bases", "components", "crds", "configurations", "patchesstrategicmerge", "openapi":
			paths = scalars(field.Value)
		case "patches", "patchesjson6902", "replacements":
			paths = itemScalars(field.Value, "path")
		case "configmapgenerator", "secretgenerator":
			d.addSecretNodes(itemScalars(field.Value, "literals"))
			for _, source := range itemScalars(field.Value, "files", "envs", "env") {
				file := *source
				if _, path, named := strings.Cut(source.Text, "="); named {
					file.Text = path
				}
				paths = append(paths, source, &file)
				d.rawFiles = append(d.rawFiles, file.Text, filepath.Join(folder, file.Text))
			}
		}
		for _, path := range paths {
			if remote.MatchString(path.Text) {
				return path.Errorf("remote files and bases are not fetched; %s", instead)
			}
			if name == "resources" && !filepath.IsAbs(path.Text) && !d.Exists(filepath.Join(folder, path.Text)) {
				return path.Errorf("%s: no such file or directory", path.Text)
			}
		}
	}
	return nil
}

// scalars returns all the scalars at or below n.
func scalars(n *yamltree.Node) (all []*yamltree.Node) {
	if n.IsNull() {
		return nil
	}
	if n.Kind == yamltree.Scalar {
		return []*yamltree.Node{n}
	}
	for _, item := range n.Items {
		all = append(all, scalars(item)...)
	}
	for _, field := range n.Fields {
		all = append(all, scalars(field.Value)...)
	}
	return all
}

// itemScalars returns the scalars below the named fields of a list's items.
func itemScalars(list *yamltree.Node, names ...string) (all []*yamltree.Node) {
	for _, item := range list.Items {
		for _, field := range item.Fields {
			if slices.Contains(names, strings.ToLower(field.Name)) {
				all = append(all, scalars(field.Value)...)
			}
		}
	}
	return all
}

func (d *checkedDisk) addSecretNodes(lists ...[]*yamltree.Node) {
	for _, n := range slices.Concat(lists...) {
		d.addSecrets(strings.Split(n.Text, "\n")...)
	}
}

func (d *checkedDisk) addSecrets(lines ...string) {
	for _, line := range lines {
		_, value, _ := strings.Cut(line, "=")
		quoted := strconv.Quote(line)
		for _, secret := range []string{line, value, quoted[1 : len(quoted)-1]} {
			// Shorter ones would blot out the message's own words.
			if secret = strings.TrimSpace(secret); len(secret) > 3 {
				d.secrets = append(d.secrets, secret)
			}
		}
	}
}

func (d *checkedDisk) redact(message string) string {
	slices.SortFunc(d.secrets, func(a, b string) int { return len(b) - len(a) })
	for _, secret := range d.secrets {
		message = strings.ReplaceAll(message, secret, "***")
	}
	return message
}
