package discover

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconverge/reconverge/internal/input/scenariofile"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/spelling"
)

// The bounds of the samples that are read.
const (
	maxSamplesOfKind = 40
	maxSampleBytes   = 1 << 20
)

// Sample is a file with an object of the controller's kinds.
type Sample struct {
	Objects scenario.Objects
	// Beside are the files in its folder that have only what it might refer to.
	Beside []scenario.Objects
}

// expectation matches the files in which kuttl and Chainsaw say what is to come true, and not what is applied.
var expectation = regexp.MustCompile(`(^|[-_])(asserts?|errors?)([-_.])`)

// Samples returns those of the kinds that the CRDs define, the likeliest first, and what is wrong with the files that only look like one.
func (x *Index) Samples(crds, installed scenario.Objects) (all []Sample, unreadable []error) {
	var kinds []string
	for _, crd := range crds {
		kinds = append(kinds, object.Defines(crd.Unstructured).Kind)
	}
	isOwn := func(obj scenario.Object) bool { return crds.Definition(obj.Key().GroupKind()) != nil }
	read, beside := map[string]int{}, map[string][]scenario.Objects{}
	for _, f := range x.mentioning(forSamples, kinds...) {
		isWanted := func(kind string) bool { return f.mentions(kind) && read[kind] < maxSamplesOfKind }
		isInstalled := func(obj scenario.Object) bool { return obj.Source.File == f.path }
		if f.size > maxSampleBytes || f.mentions(crdKind, bundleKind) || expectation.MatchString(filepath.Base(f.path)) ||
			!slices.ContainsFunc(kinds, isWanted) || slices.ContainsFunc(installed, isInstalled) {
			continue
		}
		objects, err := scenariofile.LoadObjects(f.path)
		if err != nil && f.isAmongSamples() {
			unreadable = append(unreadable, err)
		}
		if !slices.ContainsFunc(objects, isOwn) || slices.ContainsFunc(objects, scenario.Object.IsCRD) {
			continue
		}
		for _, kind := range kinds {
			if slices.ContainsFunc(objects, func(obj scenario.Object) bool { return obj.GetKind() == kind }) {
				read[kind]++
			}
		}
		folder := filepath.Dir(f.path)
		if _, known := beside[folder]; !known {
			beside[folder] = x.referable(folder)
		}
		all = append(all, Sample{objects, beside[folder]})
	}
	return all, slices.Concat(unreadable, x.misspelt(crds, kinds), x.strays(all))
}

// misspelt names the samples that are of the controller's API group, and nearly of one of its kinds.
func (x *Index) misspelt(crds scenario.Objects, kinds []string) (errs []error) {
	isSlip := func(kind string) bool { return !slices.Contains(kinds, kind) && spelling.Closest(kind, kinds...) != "" }
	for _, f := range x.files {
		if f.size > maxSampleBytes || !f.isAmongSamples() || !slices.ContainsFunc(slices.Collect(maps.Keys(f.kinds)), isSlip) {
			continue
		}
		objects, _ := scenariofile.LoadObjects(f.path) // Such a file has no object to name.
		for _, obj := range objects {
			meant := schema.GroupKind{Group: obj.Key().Group, Kind: spelling.Closest(obj.GetKind(), kinds...)}
			if isSlip(obj.GetKind()) && crds.Definition(meant) != nil {
				errs = append(errs, obj.Source.Errorf("the controller has no kind %s; did you mean %s?", obj.GetKind(), meant.Kind))
			}
		}
	}
	return errs
}

var referableKinds = []string{"Secret", "ConfigMap", "Namespace"}

func (x *Index) referable(folder string) (all []scenario.Objects) {
	isOther := func(obj scenario.Object) bool { return !slices.ContainsFunc(referableKinds, obj.Key().IsCore) }
	for _, f := range x.files {
		if filepath.Dir(f.path) == folder && f.mentions(referableKinds...) && f.size <= maxSampleBytes {
			if objects, err := scenariofile.LoadObjects(f.path); err == nil && !slices.ContainsFunc(objects, isOther) {
				all = append(all, objects)
			}
		}
	}
	return all
}

// strays names the files that lie beside the likeliest sample, and are no manifests.
func (x *Index) strays(samples []Sample) (errs []error) {
	for _, f := range x.files {
		if len(samples) > 0 && len(f.kinds) == 0 && filepath.Dir(f.path) == filepath.Dir(samples[0].Objects[0].Source.File) && f.isAmongSamples() {
			errs = append(errs, fmt.Errorf("%s: it is no manifest", f.path))
		}
	}
	return errs
}

// isAmongSamples goes by the names of a file's folders. Elsewhere, what is no sample was not meant for one.
func (f file) isAmongSamples() bool {
	return slices.ContainsFunc(wordsOf(filepath.Dir(f.path)), func(word string) bool { return forSamples[word] < 0 })
}
