package discover

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/input/yamltree"
	"github.com/reconverge/reconverge/internal/model/install"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

const crdKind = "CustomResourceDefinition"

// watchedBy returns the custom resources that a workload may watch, named as their CRDs are. * stands for any characters.
func watchedBy(w install.Workload) (names []string) {
	for _, grant := range w.Grants {
		for _, r := range grant.Rights {
			if (r.Verb == "watch" || r.Verb == "*") && !strings.Contains(r.Resource, "/") && (r.Group == "*" && r.Resource == "*" || !object.Key{Group: r.Group}.IsBuiltIn()) {
				names = append(names, r.Resource+"."+r.Group)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Undefined returns the custom resources that an install may watch, and that neither it nor the CRDs define.
func Undefined(objects, crds scenario.Objects) (names []string) {
	workloads, _ := install.Workloads(objects) // What is wrong with it is told later.
	for _, w := range workloads {
		names = append(names, watchedBy(w)...)
	}
	slices.Sort(names)
	return without(slices.Compact(names), slices.Concat(objects, crds))
}

func without(names []string, crds scenario.Objects) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.ContainsFunc(crds, defines(name)) })
}

func defines(pattern string) func(scenario.Object) bool {
	return func(crd scenario.Object) bool { return crd.IsCRD() && object.Glob(pattern, crd.GetName()) }
}

// CRDs are the definitions that a search has found.
type CRDs struct {
	// Files hold nothing else, and neither do Charts.
	Files, Charts []string
	Objects       scenario.Objects
	// Missing are the names that are still undefined.
	Missing []string
}

// CRDs looks for the definitions of custom resources, which are named as by [Undefined].
func (x *Index) CRDs(names []string, read Reader) (found CRDs) {
	found.Missing = names
	take := func(path string, wanted []string) bool {
		objects, _ := read.Objects(path, nil)
		isOther := func(obj scenario.Object) bool {
			return obj.GetAPIVersion() != "apiextensions.k8s.io/v1" || object.Defines(obj.Unstructured).Kind == "" // A patch names no kind.
		}
		fresh := install.Except(objects, found.Objects)
		if slices.ContainsFunc(objects, isOther) || len(fresh) < len(objects) || len(without(wanted, fresh)) == len(wanted) {
			return false
		}
		found.Objects, found.Missing = append(found.Objects, objects...), without(found.Missing, objects)
		return true
	}
	for _, f := range x.mentioning(forInstalls, crdKind) {
		// A pattern stands for all that lie beside its first match.
		wanted := found.Missing
		if slices.ContainsFunc(found.Files, func(other string) bool { return filepath.Dir(other) == filepath.Dir(f.path) }) {
			wanted = names
		}
		if mayDefine(f.path, wanted) && take(f.path, wanted) {
			found.Files = append(found.Files, f.path)
		}
	}
	for _, path := range x.charts {
		if len(found.Missing) > 0 && namesCRDs.MatchString(filepath.Base(path)) && take(path, found.Missing) {
			found.Charts = append(found.Charts, path)
		}
	}
	found.Files = x.asFolders(found.Files)
	return found
}

// mayDefine saves parsing, since CRDs are the largest files that there are.
func mayDefine(path string, names []string) bool {
	if len(names) == 0 {
		return false
	}
	content, _ := yamltree.ReadBytes(path)
	return slices.ContainsFunc(names, func(name string) bool { return bytes.Contains(content, []byte(strings.Trim(name, "*."))) })
}

// asFolders names a plain folder in place of its files, where those are all that it has.
func (x *Index) asFolders(files []string) (paths []string) {
	for _, path := range files {
		folder := filepath.Dir(path)
		isOther := func(f file) bool { return filepath.Dir(f.path) == folder && !slices.Contains(files, f.path) }
		if !slices.ContainsFunc(x.files, isOther) && !slices.Contains(x.kustomizations, folder) && !slices.Contains(x.charts, folder) {
			path = folder
		}
		if !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return paths
}
