package scenariofile

import (
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/reconverge/reconverge/internal/input/manifest"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// Library reads objects and remembers where, so that a replay file can refer to them. The zero value is ready, and reads no chart.
type Library struct {
	// Render returns the objects of a chart, given files of values and Helm's KEY=VALUE assignments.
	Render func(path string, values, set []string, into Target) (scenario.Objects, error)
	// Namespace, if set, takes the place of the scenarios' own.
	Namespace string
	// Set has the assignments that give their values to the keys which a chart's reference has alone.
	Set []string
	// SkipsInstall leaves the scenarios' own installs unread, for a caller that has another.
	SkipsInstall bool

	mu sync.Mutex
	// texts are those of all the input, and noted the files among that which were read as plain YAML.
	texts []heldText
	noted map[string]bool
	// variables counts the names that stand for the texts of pipes.
	variables map[string]int
	// asked and withheld are the keys of Set that were read alone, and written so.
	asked, withheld []string
	origins         []origin
	installs        []preparedInstall
}

// Target is where a chart is installed.
type Target struct {
	Namespace string
	CRDs      scenario.Objects
}

// origin is what a reference gives before any of it is left out.
type origin struct {
	reference
	objects scenario.Objects
}

// preparedInstall is a spec before and after its install was made fit for a run.
type preparedInstall struct{ written, prepared scenario.Spec }

// LoadObjects is the package's [LoadObjects].
func (l *Library) LoadObjects(paths ...string) (all scenario.Objects, err error) {
	for _, path := range paths {
		found, err := manifest.Load(path, isScenario)
		if err != nil {
			return nil, asError(err)
		}
		objects := objectsOf(found)
		if all = append(all, objects...); len(all) > scenario.MaxObjects {
			return nil, all[scenario.MaxObjects].Source.Errorf("%w", scenario.ErrTooManyObjects)
		}
		l.remember(reference{Path: path}, objects)
	}
	return all, nil
}

// LoadChart renders a chart.
func (l *Library) LoadChart(path string, values, set []string, into Target) (scenario.Objects, error) {
	objects, err := l.Render(path, values, set, into)
	if err == nil {
		l.remember(reference{Path: path, Values: values, Set: set}, objects)
	}
	return objects, err
}

// remember keeps only the texts of what cannot be read a second time.
func (l *Library) remember(ref reference, objects scenario.Objects) {
	texts := textsOfObjects(objects, place{Path: ref.Path, Values: ref.Values, Set: ref.Set})
	if slices.ContainsFunc(append([]string{ref.Path}, ref.Values...), isPipe) {
		texts = l.asVariables(texts)
	} else {
		l.origins = append(l.origins, origin{ref, objects})
	}
	l.texts = append(l.texts, texts...)
}

// isPipe reports whether a path cannot be read a second time.
func isPipe(path string) bool {
	info, err := os.Stat(path)
	return err != nil || !info.IsDir() && !info.Mode().IsRegular() ||
		strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/self/fd/") || path == "/dev/stdin"
}

// Prepared says what has become of a spec's install.
func (l *Library) Prepared(written, prepared scenario.Spec) {
	if len(written.Install) > 0 {
		l.installs = append(l.installs, preparedInstall{written, prepared})
	}
}

// asWritten undoes the preparing of the install, but for the CRDs that the spec has since taken out of it.
func (l *Library) asWritten(spec scenario.Spec) scenario.Spec {
	isSame := func(a, b scenario.Object) bool { return a.Unstructured == b.Unstructured }
	at := slices.IndexFunc(l.installs, func(i preparedInstall) bool {
		return slices.EqualFunc(i.prepared.Install, spec.Install, isSame) && slices.EqualFunc(i.prepared.Webhooks, spec.Webhooks, isSame)
	})
	if at >= 0 {
		written := l.installs[at].written
		isAmong := func(objects scenario.Objects, obj scenario.Object) bool {
			return slices.ContainsFunc(objects, func(other scenario.Object) bool { return other.Source == obj.Source && other.Key() == obj.Key() })
		}
		spec.Install = slices.DeleteFunc(slices.Clone(written.Install), func(obj scenario.Object) bool { return obj.IsCRD() && !isAmong(spec.CRDs, obj) })
		spec.CRDs = slices.DeleteFunc(slices.Clone(spec.CRDs), func(obj scenario.Object) bool { return isAmong(spec.Install, obj) })
		spec.Webhooks = written.Webhooks
	}
	return spec
}

// refer returns a reference to as many of the first objects as one origin has. Outside the set-up, that is only for
// CRDs and for whole files with roles: the other objects are what the run is about, and must not change under it.
func (l *Library) refer(objects scenario.Objects, isSetUp bool) (best reference, count int) {
	first := objects[0]
	isFrom := func(o origin) bool { return o.index(first) >= 0 }
	if (isSetUp || first.IsCRD()) && !slices.ContainsFunc(l.origins, isFrom) && !isPipe(first.Source.File) {
		// Others have read it, as they do a kuttl suite.
		_, _ = l.LoadObjects(first.Source.File)
	}
	for _, o := range l.origins {
		run := o.leading(objects)
		if !isSetUp && (len(run) < len(o.objects) || !slices.ContainsFunc(run, isRole)) {
			if other := slices.IndexFunc(run, func(obj scenario.Object) bool { return !obj.IsCRD() }); other >= 0 {
				run = run[:other]
			}
		}
		if ref := o.selecting(run); len(run) > count && len(ref.selectFrom(o.objects)) == len(run) {
			best, count = ref, len(run)
		}
	}
	return best, count
}

func isRole(obj scenario.Object) bool { return obj.Key().Group == rbacv1.GroupName }

func (o origin) index(obj scenario.Object) int {
	return slices.IndexFunc(o.objects, func(own scenario.Object) bool {
		return own.Unstructured == obj.Unstructured || own.Key() == obj.Key() && reflect.DeepEqual(own.Object, obj.Object)
	})
}

// leading returns the first objects that the origin has, in its order. That of CRDs does not matter.
func (o origin) leading(objects scenario.Objects) scenario.Objects {
	last := -1
	for i, obj := range objects {
		at := o.index(obj)
		if at < 0 || at <= last && !obj.IsCRD() {
			return objects[:i]
		}
		last = max(last, at)
	}
	return objects
}

// selecting names what is wanted or what is not, whichever is less.
func (o origin) selecting(wanted scenario.Objects) reference {
	ref := o.reference
	for _, obj := range wanted {
		ref.Only = append(ref.Only, obj.Key().Path())
	}
	for _, obj := range o.objects {
		if name := obj.Key().Path(); !slices.Contains(ref.Only, name) {
			ref.Except = append(ref.Except, name)
		}
	}
	if len(ref.Except) < len(ref.Only) {
		ref.Only = nil
	} else {
		ref.Except = nil
	}
	return ref
}
