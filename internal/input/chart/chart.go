// Package chart renders Helm charts as helm template would. It asks no cluster and downloads nothing.
package chart

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	helm "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"

	"github.com/reconverge/reconverge/internal/input/manifest"
	"github.com/reconverge/reconverge/internal/input/yamltree"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// defaultKubeVersion is that of the API server which is installed by default.
const defaultKubeVersion = "v1.34.3"

// Render returns the objects of the chart in a folder or an archive, as a release of the chart's name in the namespace default.
// The values are as [Values] returns them, and kubeVersion may be empty. Any error is a [*scenario.Error].
func Render(path string, values map[string]any, kubeVersion string) (scenario.Objects, error) {
	c, err := loader.Load(path)
	if err != nil {
		return nil, scenario.Source{File: path}.Errorf("cannot load the chart: %w", err)
	}
	r := release{c, path}
	if err := r.check(); err != nil {
		return nil, err
	}
	files, err := r.render(values, kubeVersion)
	if err != nil {
		return nil, r.locate(err)
	}
	var all scenario.Objects
	for _, crd := range c.CRDObjects() {
		if all, err = r.appendObjects(all, crd.Filename, "", crd.File.Data); err != nil {
			return nil, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if !strings.HasSuffix(name, "NOTES.txt") {
			if all, err = r.appendObjects(all, name, " (as rendered)", []byte(files[name])); err != nil {
				return nil, err
			}
		}
	}
	if len(all) == 0 {
		return nil, scenario.Source{File: path}.Errorf("the chart yields no objects")
	}
	return all, nil
}

// Text returns what the chart's own files say, or nothing if it does not load.
func Text(path string) string {
	var text strings.Builder
	if c, err := loader.Load(path); err == nil {
		for _, file := range c.Raw {
			text.Write(file.Data)
			text.WriteByte('\n')
		}
	}
	return text.String()
}

type release struct {
	*helm.Chart
	path string
}

func (r release) check() error {
	source := scenario.Source{File: filepath.Join(r.path, chartutil.ChartfileName)}
	for _, wanted := range r.Metadata.Dependencies {
		if !slices.ContainsFunc(r.Dependencies(), func(c *helm.Chart) bool { return c.Name() == wanted.Name }) {
			documents, _ := yamltree.ReadFile(source.File) // An archive has no lines to give.
			for _, document := range documents {
				if list := document.Get("dependencies"); list != nil {
					at := slices.IndexFunc(list.Items, func(item *yamltree.Node) bool { return item.Str("name") == wanted.Name })
					source.Line = list.Items[max(0, at)].Line
				}
			}
			return source.Errorf("the dependency %s is not in charts/, and nothing is downloaded; run: helm dependency build %s", wanted.Name, r.path)
		}
	}
	if r.Metadata.Type == "library" {
		return source.Errorf("a library chart cannot be installed")
	}
	return nil
}

func (r release) render(values map[string]any, kubeVersion string) (map[string]string, error) {
	if err := chartutil.ProcessDependencies(r.Chart, values); err != nil {
		return nil, err
	}
	capabilities := common.DefaultCapabilities.Copy()
	if strings.Count(kubeVersion, ".") == 1 {
		kubeVersion += ".0"
	}
	version, err := common.ParseKubeVersion(cmp.Or(kubeVersion, defaultKubeVersion))
	if err != nil {
		return nil, err
	}
	capabilities.KubeVersion, capabilities.APIVersions = *version, apiVersions()
	options := common.ReleaseOptions{Name: r.Name(), Namespace: "default", Revision: 1, IsInstall: true}
	all, err := util.ToRenderValuesWithSchemaValidation(r.Chart, values, options, capabilities, hasRemoteSchema(r.Chart))
	if err != nil {
		return nil, err
	}
	return engine.Engine{}.RenderWithContext(context.Background(), r.Chart, all)
}

var (
	otherDocument = regexp.MustCompile(`"\$(ref|dynamicRef|recursiveRef)"\s*:\s*"[^#]`)
	metaschema    = regexp.MustCompile(`"\$schema"\s*:\s*"([^"]*)"`)
	builtIn       = regexp.MustCompile(`^https?://json-schema\.org/(draft-0[467]/|draft/(2019-09|2020-12)/)?schema#?$`)
)

// hasRemoteSchema reports whether Helm might download something to check the values. They then go unchecked.
func hasRemoteSchema(c *helm.Chart) bool {
	return otherDocument.Match(c.Schema) || slices.ContainsFunc(c.Dependencies(), hasRemoteSchema) ||
		slices.ContainsFunc(metaschema.FindAllSubmatch(c.Schema, -1), func(match [][]byte) bool { return !builtIn.Match(match[1]) })
}

func (r release) appendObjects(all scenario.Objects, name, suffix string, content []byte) (scenario.Objects, error) {
	documents, err := yamltree.Parse(r.file(name)+suffix, content)
	if err != nil {
		return nil, located(err)
	}
	for _, document := range documents {
		found, err := manifest.FromNode(document)
		if err != nil {
			return nil, located(err)
		}
		for _, m := range found {
			all = append(all, scenario.Object{Unstructured: m.Unstructured, Source: scenario.Source{File: m.File, Line: m.Line}})
		}
	}
	return all, nil
}

// file turns Helm's name for a file, which begins with the chart's, into the user's.
func (r release) file(name string) string {
	return filepath.Join(r.path, strings.TrimPrefix(path.Clean(name), r.Name()+"/"))
}

var templateLine = regexp.MustCompile(`([^\s(]+/templates/[^\s:]+):(\d+)`)

func (r release) locate(err error) error {
	source := scenario.Source{File: r.path}
	if match := templateLine.FindStringSubmatch(err.Error()); match != nil {
		source.File = r.file(match[1])
		source.Line, _ = strconv.Atoi(match[2])
	}
	return &scenario.Error{Source: source, Err: fmt.Errorf("the chart does not render: %s", strings.TrimSpace(err.Error()))}
}
