// Package chart renders Helm charts as helm template would. It asks no cluster and downloads nothing.
package chart

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	helm "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"

	"github.com/reconverge/reconverge/internal/input/manifest"
	"github.com/reconverge/reconverge/internal/input/yamltree"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// defaultKubeVersion is that of the API server which is installed by default.
const defaultKubeVersion = "v1.34.3"

// Render returns the objects of the chart in a folder or an archive, as a release of the chart's name. Any error is a [*scenario.Error].
func Render(path string, wanted manifest.Release) (scenario.Objects, error) {
	c, err := load(path, 0)
	if err != nil {
		return nil, scenario.Source{File: path}.Errorf("cannot load the chart: %w", err)
	}
	r := release{c, wanted, path}
	if err := chartutil.ProcessDependencies(c, r.Values); err != nil {
		return nil, r.locate(err)
	}
	if err := r.check(); err != nil {
		return nil, err
	}
	var all scenario.Objects
	for _, crd := range c.CRDObjects() {
		if all, err = r.appendObjects(all, crd.Filename, "", string(crd.File.Data)); err != nil {
			return nil, err
		}
	}
	files, err := r.render(slices.Concat(r.CRDs, all))
	if err != nil {
		return nil, r.locate(err)
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if !strings.HasSuffix(name, "NOTES.txt") {
			if all, err = r.appendObjects(all, name, " (as rendered)", files[name]); err != nil {
				return nil, err
			}
		}
	}
	if len(all) == 0 {
		return nil, scenario.Source{File: path}.Errorf("the chart yields no objects")
	}
	return all, nil
}

// maxNesting ends a circle of dependencies.
const maxNesting = 8

// load adds the dependencies that are folders, as helm dependency build would.
func load(path string, depth int) (*helm.Chart, error) {
	c, err := loader.Load(path)
	if err != nil {
		return nil, err
	}
	for _, wanted := range c.Metadata.Dependencies {
		if folder, isLocal := strings.CutPrefix(wanted.Repository, "file://"); isLocal && !has(c, wanted) && depth < maxNesting {
			if !filepath.IsAbs(folder) {
				folder = filepath.Join(path, folder)
			}
			if dependency, err := load(folder, depth+1); err == nil { // If it is needed, its lack is the error.
				c.AddDependency(dependency)
			}
		}
	}
	return c, nil
}

func has(c *helm.Chart, wanted *helm.Dependency) bool {
	return slices.ContainsFunc(c.Dependencies(), func(dependency *helm.Chart) bool { return dependency.Name() == wanted.Name })
}

// Describe returns what the chart's own files say, or nothing if it does not load.
func Describe(path string) (described manifest.Chart) {
	c, err := loader.Load(path)
	if err != nil {
		return described
	}
	var text strings.Builder
	for _, file := range c.Raw {
		text.Write(file.Data)
		text.WriteByte('\n')
	}
	return manifest.Chart{Name: c.Name(), Values: c.Values, Text: text.String()}
}

type release struct {
	chart *helm.Chart
	manifest.Release
	path string
}

// check comes after the dependencies that are switched off have been dropped.
func (r release) check() error {
	source := scenario.Source{File: filepath.Join(r.path, chartutil.ChartfileName)}
	for _, wanted := range r.chart.Metadata.Dependencies {
		if !has(r.chart, wanted) {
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
	if r.chart.Metadata.Type == "library" {
		return source.Errorf("a library chart cannot be installed")
	}
	return nil
}

func (r release) render(crds scenario.Objects) (map[string]string, error) {
	capabilities, kubeVersion := common.DefaultCapabilities.Copy(), r.KubeVersion
	if strings.Count(kubeVersion, ".") == 1 {
		kubeVersion += ".0"
	}
	version, err := common.ParseKubeVersion(cmp.Or(kubeVersion, defaultKubeVersion))
	if err != nil {
		return nil, err
	}
	capabilities.KubeVersion, capabilities.APIVersions = *version, apiVersions(crds)
	options := common.ReleaseOptions{Name: r.chart.Name(), Namespace: cmp.Or(r.Namespace, "default"), Revision: 1, IsInstall: true}
	all, err := util.ToRenderValuesWithSchemaValidation(r.chart, r.Values, options, capabilities, hasRemoteSchema(r.chart))
	if err != nil {
		return nil, err
	}
	return engine.Engine{}.RenderWithContext(context.Background(), r.chart, all)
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

func (r release) appendObjects(all scenario.Objects, name, suffix, content string) (scenario.Objects, error) {
	warn := func(duplicate error) { r.Warn(duplicate.Error() + "; the last counts, as for Helm") }
	documents, err := yamltree.ParseLeniently(r.file(name)+suffix, split(content), warn)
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

// split parts the documents where Helm does, which takes ---#comment and ---kind for separators. Nearly all keep their lines.
func split(content string) []byte {
	documents := releaseutil.SplitManifests(content)
	names := slices.Collect(maps.Keys(documents))
	sort.Sort(releaseutil.BySplitManifestsOrder(names))
	var out bytes.Buffer
	behind := 0
	for i, name := range names {
		skipped, rest, _ := strings.Cut(content, documents[name])
		if behind += strings.Count(skipped, "\n"); i > 0 {
			out.WriteString("---\n")
			behind--
		}
		for ; behind > 0; behind-- {
			out.WriteByte('\n')
		}
		out.WriteString(documents[name])
		content = rest
	}
	return out.Bytes()
}

// file turns Helm's name for a file, which begins with the chart's, into the user's.
func (r release) file(name string) string {
	return filepath.Join(r.path, strings.TrimPrefix(path.Clean(name), r.chart.Name()+"/"))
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
