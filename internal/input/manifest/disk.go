package manifest

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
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
	// mistake ends the build. doubt only explains it if kustomize fails too.
	mistake, doubt error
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
	documents, err := yamltree.ParseLeniently(shown, data, func(duplicate error) { d.doubt = cmp.Or(d.doubt, duplicate) })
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
			err = d.vetKustomization(document, filepath.Dir(path))
		} else if document.Str("apiVersion") == konfig.BuiltinPluginApiVersion {
			err = d.vetPlugin(document, filepath.Dir(path))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// remote matches what kustomize would download or clone.
var remote = regexp.MustCompile(`(?i)^(git::|[a-z][a-z0-9+.-]*://|https?:|github\.com[/:]|[a-z][a-z0-9-]*@)`)

const instead = "run `kustomize build` yourself and give its output"

func (d *checkedDisk) vetKustomization(k *yamltree.Node, folder string) error {
	for _, field := range k.Fields {
		// Kustomize reads its field names in any case.
		name := strings.ToLower(field.Name)
		var paths []*yamltree.Node
		switch name {
		case "helmcharts", "helmchartinflationgenerator":
			if len(scalars(field.Value)) > 0 {
				return field.Key.Errorf("%s needs the program helm, which is not run; %s", field.Name, instead)
			}
		case "generators", "transformers", "validators":
			paths = scalars(field.Value)
			for _, item := range paths {
				inline, _ := yamltree.Parse(item.File, []byte(item.Text)) // What is no YAML is a path.
				for _, plugin := range inline {
					if err := d.vetPlugin(plugin, folder); err != nil {
						return item.Errorf("%w", errors.Unwrap(err))
					}
				}
			}
		case "resources", "bases", "components", "crds", "configurations", "patchesstrategicmerge", "openapi":
			paths = scalars(field.Value)
		case "patches", "patchesjson6902", "replacements":
			paths = itemScalars(field.Value, "path")
		case "configmapgenerator", "secretgenerator":
			paths = d.sourcesOf(field.Value, folder)
		}
		if err := refuseRemote(paths); err != nil {
			return err
		}
		for _, path := range paths {
			if name == "resources" && !filepath.IsAbs(path.Text) && !d.Exists(filepath.Join(folder, path.Text)) {
				return path.Errorf("%s: no such file or directory", path.Text)
			}
		}
	}
	return nil
}

// vetPlugin takes the configuration of a built-in transformer or generator. Kustomize itself refuses any other.
func (d *checkedDisk) vetPlugin(plugin *yamltree.Node, folder string) error {
	one := &yamltree.Node{Kind: yamltree.List, Items: []*yamltree.Node{plugin}}
	paths := slices.Concat(d.sourcesOf(one, folder), itemScalars(one, "path", "paths", "targetfilepath"))
	for _, field := range plugin.Fields {
		paths = append(paths, itemScalars(field.Value, "path")...)
	}
	return refuseRemote(paths)
}

// sourcesOf returns the paths that generators read, and notes what they hold.
func (d *checkedDisk) sourcesOf(generators *yamltree.Node, folder string) (paths []*yamltree.Node) {
	d.addSecretNodes(itemScalars(generators, "literals"))
	for _, source := range itemScalars(generators, "files", "envs", "env") {
		file := *source
		if _, path, named := strings.Cut(source.Text, "="); named {
			file.Text = path
		}
		paths = append(paths, source, &file)
		d.rawFiles = append(d.rawFiles, file.Text, filepath.Join(folder, file.Text))
	}
	return paths
}

func refuseRemote(paths []*yamltree.Node) error {
	for _, path := range paths {
		if remote.MatchString(path.Text) {
			return path.Errorf("remote files and bases are not fetched; %s", instead)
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
