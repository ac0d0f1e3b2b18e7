package project

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"slices"

	"github.com/reconverge/reconverge/internal/input/manifest"
	"github.com/reconverge/reconverge/internal/model/install"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// InstallReader returns the objects of a file, a folder, a kustomization or a chart.
type InstallReader func(path string) (scenario.Objects, error)

const defaultPath = "config/default"

// Where projects keep these things, the likeliest first.
var (
	chartPlaces  = []string{".", "chart", "charts/*", "helm", "helm/*", "helm-chart", "helm-charts/*", "deploy*/*", "deploy*/*/*", "config/helm/*", "dist/chart"}
	otherPlaces  = []string{"config", "deploy", "deploy/*", "manifests", "install", "install.yaml", "dist/install.yaml"}
	samplePlaces = []string{samplesPath, "examples", "example", "samples", "config/examples", "deploy/examples", "docs/examples"}
)

// findInstall takes the first install that shows a controller, or else the first that plainly is one. It returns that controller's Pod.
func (d *draft) findInstall(read InstallReader) *install.Pod {
	charts := slices.DeleteFunc(d.glob(chartPlaces...), func(place string) bool { return !manifest.IsChart(d.path(place)) })
	plain := slices.Concat(d.glob(defaultPath), charts)
	var first error
	for _, place := range slices.Concat(plain, d.glob(otherPlaces...)) {
		objects, err := read(d.path(place))
		spec := scenario.Spec{Install: objects}
		var notes []install.Note
		if err == nil {
			spec, notes, err = install.Normalize(spec)
		}
		if first = cmp.Or(first, err); err != nil {
			continue
		}
		for _, note := range notes {
			if note.Warning {
				d.advise("Mind that %s.", note.Text)
			}
		}
		d.install = place
		pod, _ := install.PodOf(spec, "") // Normalize has found it.
		return pod
	}
	if len(plain) > 0 {
		if d.install = plain[0]; d.install == defaultPath && !d.has(crdBasesPath) {
			d.advise(generateAdvice)
		}
		d.advise("See to the install, and check it with `reconverge doctor`: %v", first)
	}
	return nil
}

// useInstall drafts the rest for a project whose install says how to run the controller. pod may be nil.
func (d *draft) useInstall(pod *install.Pod, binary string) {
	d.samples = append(d.glob(samplePlaces...), "")[0]
	d.adviseOfOthersCRDs()
	d.checkSamples()
	d.command = []string{binary}
	if pod == nil {
		return
	}
	command := pod.Container.Command
	if len(command) > 0 && !slices.Contains([]string{"sh", "bash"}, path.Base(command[0])) {
		d.command = append(d.command, command[1:]...)
	}
	if binary == defaultBinary && !d.has(binary) && !d.has("PROJECT") {
		d.command[0] = "./bin/" + pod.Container.Name
		d.advise("Check command: %s is a guess at the program that stands for the container's.", d.command[0])
	}
}

func (d *draft) glob(patterns ...string) (places []string) {
	for _, pattern := range patterns {
		found, _ := fs.Glob(os.DirFS(d.dir), pattern) // The patterns are sound.
		places = append(places, found...)
	}
	return places
}
