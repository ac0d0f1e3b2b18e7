package discover

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/input/manifest"
	"github.com/reconverge/reconverge/internal/model/install"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// maxInstalls is how many candidates are read.
const maxInstalls = 40

// Reader reads what is found as the user's own paths would be read.
type Reader struct {
	// Objects returns those of a file, a folder, a kustomization or, with assignments as for --set, a chart.
	Objects func(path string, set []string) (scenario.Objects, error)
	Chart   func(path string) manifest.Chart
}

// Install is a way to install the project's controller.
type Install struct {
	Path string
	// Set makes a chart bring its CRDs.
	Set     []string
	Objects scenario.Objects
	// Passed says why a likelier one was not taken, if there is one.
	Passed error

	rank int
	// watched has the names of the custom resources that its workloads may watch. hasRole says that any is bound to one.
	watched []string
	hasRole bool
	// isPartial says that a workload needs a ConfigMap which something else has to bring.
	isPartial bool
}

var (
	workloadKinds = []string{"Deployment", "StatefulSet", "DaemonSet"}
	roleKinds     = []string{"Role", "ClusterRole"}
)

const bundleKind = "ClusterServiceVersion"

// Install returns the likeliest that has a workload with a role. If that cannot be read, its path comes with the error.
func (x *Index) Install(read Reader) (Install, error) {
	var best, broken Install
	for _, next := range x.installs() {
		if best.isFull() && !best.isPartial && next.rank > best.rank || next.rank >= aside/2 && cmp.Or(best.Path, broken.Path) != "" {
			break
		}
		hasWorkload, err := next.read(read)
		switch {
		case err != nil && broken.Path == "" && !best.isFull():
			broken, broken.Passed = next, err
		case !hasWorkload:
		case best.isFull() && next.isFull() && !slices.ContainsFunc(next.watched, func(name string) bool { return slices.Contains(best.watched, name) }):
			if next.rank <= best.rank {
				return Install{}, fmt.Errorf("%s and %s install different controllers; give --install one of them", best.Path, next.Path)
			}
		case best.Path == "" || next.merit() > best.merit():
			best = next
		}
	}
	switch {
	case broken.Path != "" && (!best.hasRole || !best.isFull() && broken.rank < best.rank):
		return Install{Path: broken.Path}, broken.Passed
	case best.Path == "":
		return best, fmt.Errorf("%w kustomization, chart, manifests or OLM bundle that installs a controller; give --install, or --crds if there is none", ErrNothing)
	case broken.rank < best.rank:
		best.Passed = broken.Passed
	}
	return best, nil
}

func (i *Install) isFull() bool { return len(i.watched) > 0 }

func (i *Install) merit() int {
	switch {
	case i.isFull() && !i.isPartial:
		return 3
	case i.isFull():
		return 2
	case i.hasRole:
		return 1
	}
	return 0
}

// installs returns the candidates, the likeliest first. Of the same rank, what a tool assembles comes before loose files.
func (x *Index) installs() (all []Install) {
	add := func(path string, bonus int) {
		if !slices.ContainsFunc(all, func(known Install) bool { return known.Path == path }) {
			all = append(all, Install{Path: path, rank: x.rank(path, forInstalls) - bonus})
		}
	}
	for _, path := range x.charts {
		add(path, 6)
	}
	for _, path := range x.kustomizations {
		if filepath.Base(path) == "default" {
			add(path, 12) // The name that kubebuilder gives to the whole.
		}
		add(path, 3)
	}
	withRoles := map[string]bool{}
	for _, f := range x.mentioning(nil, roleKinds...) {
		withRoles[filepath.Dir(f.path)] = true
	}
	for _, f := range x.mentioning(nil, append(workloadKinds, bundleKind)...) {
		switch folder := filepath.Dir(f.path); {
		case f.mentions(bundleKind):
			add(folder, -6)
		case f.mentions(roleKinds...):
			add(f.path, 1)
		case withRoles[folder]:
			add(folder, 0)
		default:
			add(f.path, -20)
		}
	}
	slices.SortStableFunc(all, func(a, b Install) int { return a.rank - b.rank })
	return all[:min(len(all), maxInstalls)]
}

func (i *Install) read(read Reader) (hasWorkload bool, err error) {
	if i.Objects, err = read.Objects(i.Path, nil); err != nil {
		return false, err
	}
	if manifest.IsChart(i.Path) && !slices.ContainsFunc(i.Objects, scenario.Object.IsCRD) {
		for _, key := range switchesForCRDs(read.Chart(i.Path).Values, "") {
			if objects, _ := read.Objects(i.Path, []string{key + "=true"}); slices.ContainsFunc(objects, scenario.Object.IsCRD) {
				i.Objects, i.Set = objects, []string{key + "=true"}
				break
			}
		}
	}
	workloads, err := install.Workloads(i.Objects)
	for _, w := range workloads {
		i.hasRole, i.watched = i.hasRole || len(w.Grants) > 0, append(i.watched, watchedBy(w)...)
		i.isPartial = i.isPartial || len(watchedBy(w)) > 0 && w.LacksConfigMap(i.Objects)
	}
	return len(workloads) > 0 && err == nil, err
}

var namesCRDs = regexp.MustCompile(`(?i)crd|customresource`)

// switchesForCRDs returns the keys of a chart's values that are false and name CRDs.
func switchesForCRDs(values map[string]any, prefix string) (keys []string) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		key := prefix + strings.ReplaceAll(name, ".", `\.`)
		if block, isBlock := values[name].(map[string]any); isBlock {
			keys = append(keys, switchesForCRDs(block, key+".")...)
		} else if values[name] == false && namesCRDs.MatchString(key) {
			keys = append(keys, key)
		}
	}
	return keys
}
