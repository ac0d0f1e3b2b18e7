// Package samples chooses, among the samples that a project has, a small set that covers each kind and becomes healthy. It is pure.
package samples

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/plan/edits"
)

// The bounds of a choice.
const (
	maxTrials       = 12
	maxTrialsOfKind = 3
	maxAlternatives = 5
)

// madeText is what the Secrets and ConfigMaps that are made hold.
const madeText = "made-for-this-sample"

// Candidate is the objects of one file, or some that were made.
type Candidate struct {
	Objects scenario.Objects
	// Beside are other files that it might refer to.
	Beside []scenario.Objects
}

// Outcome is how a trial of some objects has ended.
type Outcome struct {
	// Refused is the object that the server did not take, and Why its reason.
	Refused *scenario.Object
	Why     error
	// Broken says that the controller did not get through. That is for the exploration to tell of.
	Broken bool
	// Waiting are the objects that did not become healthy, and Present all that were there in the end.
	Waiting scenario.Objects
	Present []object.Key
}

// Judge is the server and the controller.
type Judge interface {
	// Refusal returns why the server would not take an object.
	Refusal(scenario.Object) error
	// Try creates the objects in a clean cluster.
	Try(scenario.Objects) Outcome
}

// Choice is what to explore with. An object that was made has no source.
type Choice struct {
	Objects scenario.Objects
	// Alternatives are files with other versions of some of those, under the same names.
	Alternatives []string
	// LeftOut names the samples that are refused or do not become healthy, and says why.
	LeftOut []error
	// Uncovered are the kinds that have no object.
	Uncovered []string
}

type candidate struct {
	Candidate
	// needs are what it has been given to refer to.
	needs  scenario.Objects
	helped bool
}

func (c *candidate) all() scenario.Objects { return slices.Concat(c.needs, c.Objects) }
func (c *candidate) file() string          { return c.Objects[len(c.Objects)-1].Source.File }

type chooser struct {
	Choice
	judge Judge
	kinds []schema.GroupKind
	// open are still to be tried, kept have done well, and fallback are the first that the server took.
	open, kept, fallback []*candidate
	dropped              []*candidate
	tries                map[schema.GroupKind]int
	present              []object.Key
}

// Choose takes the candidates in their order, the likeliest first. A kind with none gets the least object that its CRD allows.
func Choose(crds scenario.Objects, found []Candidate, judge Judge) Choice {
	c := &chooser{judge: judge, tries: map[schema.GroupKind]int{}}
	for _, crd := range crds {
		c.kinds = append(c.kinds, object.Defines(crd.Unstructured))
	}
	for _, one := range found {
		if err := c.refusal(one.Objects); err != nil {
			c.LeftOut = append(c.LeftOut, err)
		} else {
			c.open = append(c.open, &candidate{Candidate: one})
		}
	}
	taken := slices.Clone(c.open)
	unsampled := slices.DeleteFunc(slices.Clone(crds), func(crd scenario.Object) bool { return has(objectsOf(c.open), object.Defines(crd.Unstructured)) })
	if c.tryOpen() {
		for _, crd := range unsampled {
			var least Candidate
			for _, obj := range edits.Least(crd.Unstructured, edits.Options{Text: madeText, Seed: 1}) {
				least.Objects = append(least.Objects, scenario.Object{Unstructured: obj})
			}
			if c.refusal(least.Objects) == nil {
				c.open = append(c.open, &candidate{Candidate: least})
			}
		}
		c.tryOpen()
	}
	if len(c.kept) == 0 {
		c.kept = c.fallback
	}
	c.Objects = objectsOf(c.kept)
	c.findAlternatives(taken)
	c.LeftOut = slices.DeleteFunc(c.LeftOut, func(err error) bool {
		return slices.ContainsFunc(c.kept, func(kept *candidate) bool { return strings.HasPrefix(err.Error(), kept.file()+":") })
	})
	for _, kind := range c.kinds {
		if !c.covers(c.kept, kind) {
			c.Uncovered = append(c.Uncovered, kind.Kind)
		}
	}
	return c.Choice
}

// findAlternatives takes the files in which an object of the controller's kinds has the name of a chosen one, and a content of its own.
func (c *chooser) findAlternatives(among []*candidate) {
	known := slices.Clone(c.Objects)
	isVersion := func(obj scenario.Object) bool {
		return slices.Contains(c.kinds, obj.Key().GroupKind()) && slices.ContainsFunc(c.Objects, isSame(obj)) &&
			!slices.ContainsFunc(known, func(other scenario.Object) bool {
				return isSame(obj)(other) && object.SameContent(obj.Unstructured, other.Unstructured)
			})
	}
	for _, one := range among {
		if len(c.Alternatives) < maxAlternatives && !slices.Contains(c.dropped, one) && slices.ContainsFunc(one.Objects, isVersion) {
			c.Alternatives, known = append(c.Alternatives, one.file()), append(known, one.Objects...)
		}
	}
}

func (c *chooser) refusal(objects scenario.Objects) error {
	for i, obj := range objects {
		if slices.ContainsFunc(objects[:i], isSame(obj)) {
			return obj.Source.Errorf("it has two versions of %s", obj.Key())
		}
		if err := c.judge.Refusal(obj); err != nil {
			return err
		}
	}
	return nil
}

// tryOpen goes on until each kind is covered or has had its tries. It reports whether more can be tried.
func (c *chooser) tryOpen() bool {
	for range maxTrials {
		fresh := c.next()
		if len(fresh) == 0 {
			break
		}
		outcome := c.judge.Try(objectsOf(slices.Concat(c.kept, fresh)))
		refused := slices.IndexFunc(fresh, func(one *candidate) bool {
			return outcome.Refused != nil && slices.Contains(one.all(), *outcome.Refused)
		})
		switch {
		case refused >= 0:
			c.drop(fresh[refused], outcome.Why)
		case outcome.Broken || outcome.Refused != nil:
			c.kept = append(c.kept, fresh...)
			return false
		default:
			c.settle(fresh, outcome)
		}
	}
	c.open = nil
	return true
}

// next returns a candidate for each kind that is not covered. Those of one folder tend to belong together.
func (c *chooser) next() (fresh []*candidate) {
	for _, kind := range c.kinds {
		taken := slices.Concat(c.kept, fresh)
		if c.covers(taken, kind) || c.tries[kind] >= maxTrialsOfKind {
			continue
		}
		others := objectsOf(taken)
		fitting := slices.DeleteFunc(slices.Clone(c.open), func(one *candidate) bool {
			return !has(one.Objects, kind) || slices.ContainsFunc(one.Objects, func(obj scenario.Object) bool {
				return slices.ContainsFunc(others, func(other scenario.Object) bool {
					return isSame(obj)(other) && !object.SameContent(obj.Unstructured, other.Unstructured)
				})
			})
		})
		near := slices.IndexFunc(fitting, func(one *candidate) bool {
			return slices.ContainsFunc(taken, func(other *candidate) bool { return filepath.Dir(other.file()) == filepath.Dir(one.file()) })
		})
		if len(fitting) > 0 {
			fresh = append(fresh, fitting[max(near, 0)])
		}
	}
	return fresh
}

// covers counts the objects that the controller makes too.
func (c *chooser) covers(taken []*candidate, kind schema.GroupKind) bool {
	return has(objectsOf(taken), kind) || slices.ContainsFunc(c.present, func(key object.Key) bool { return key.GroupKind() == kind })
}

func (c *chooser) settle(fresh []*candidate, outcome Outcome) {
	if c.fallback == nil {
		for _, one := range fresh {
			c.fallback = append(c.fallback, &candidate{Candidate: one.Candidate})
		}
	}
	isWaiting := func(obj scenario.Object) bool { return slices.Contains(outcome.Waiting, obj) }
	// One may wait for another, so none is judged before all have what they name.
	helped := false
	for _, one := range fresh {
		helped = slices.ContainsFunc(one.Objects, isWaiting) && one.help(outcome) || helped
	}
	if helped {
		return
	}
	for _, one := range fresh {
		if at := slices.IndexFunc(one.Objects, isWaiting); at >= 0 {
			c.drop(one, one.Objects[at].Source.Errorf("%s does not become healthy", one.Objects[at].Key()))
		} else {
			c.kept = append(c.kept, one)
		}
	}
	tried := objectsOf(fresh)
	c.present = slices.DeleteFunc(outcome.Present, func(key object.Key) bool { return has(tried, key.GroupKind()) })
}

func (c *chooser) drop(one *candidate, why error) {
	c.open = slices.DeleteFunc(c.open, func(other *candidate) bool { return other == one })
	c.dropped = append(c.dropped, one)
	for _, kind := range c.kinds {
		if has(one.Objects, kind) {
			c.tries[kind]++
		}
	}
	if one.file() != "" {
		c.LeftOut = append(c.LeftOut, why)
	}
}

// help gives a candidate, once, what it names and the cluster lacks: from a file beside it, or else made. It reports whether there was any.
func (c *candidate) help(outcome Outcome) bool {
	if c.helped {
		return false
	}
	c.helped = true
	for _, obj := range c.Objects {
		for _, named := range edits.Named(obj.Unstructured, madeText) {
			need := scenario.Objects{{Unstructured: named}}
			isThere := func(key object.Key) bool { return key.IsCore(named.GetKind()) && key.Name == named.GetName() }
			if slices.ContainsFunc(outcome.Present, isThere) || slices.ContainsFunc(c.needs, isSame(need[0])) {
				continue
			}
			if at := slices.IndexFunc(c.Beside, func(file scenario.Objects) bool { return slices.ContainsFunc(file, isSame(need[0])) }); at >= 0 {
				need = c.Beside[at]
			}
			c.needs = append(c.needs, need...)
		}
	}
	return len(c.needs) > 0
}

// objectsOf has an object that several bring only once.
func objectsOf(candidates []*candidate) (all scenario.Objects) {
	for _, one := range candidates {
		for _, obj := range one.all() {
			if !slices.ContainsFunc(all, isSame(obj)) {
				all = append(all, obj)
			}
		}
	}
	return all
}

func has(objects scenario.Objects, kind schema.GroupKind) bool {
	return slices.ContainsFunc(objects, func(obj scenario.Object) bool { return obj.Key().GroupKind() == kind })
}

// isSame takes no namespace for default.
func isSame(a scenario.Object) func(scenario.Object) bool {
	name := func(obj scenario.Object) string {
		return fmt.Sprint(obj.Key().GroupKind(), " ", cmp.Or(obj.GetNamespace(), "default"), "/", obj.GetName())
	}
	return func(b scenario.Object) bool { return a.GetName() == b.GetName() && name(a) == name(b) }
}
