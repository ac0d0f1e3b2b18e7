package run

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
)

var errNotRestored = errors.New("the live cluster did not come to the state that the run begins in")

const (
	// hopelessMisses is how many failed ways back to a state end the attempts.
	hopelessMisses = 2
	// purges is how often leftovers are removed before they count as coming back.
	purges = 3
)

// restorer takes a live cluster from the end of one run to the start of the next. It undoes as little as it can,
// and goes on only from a state that is the same as a fresh one.
type restorer struct {
	*run
	shared *Shared
	empty  *empty
	// fixed are the objects that the set-up applies.
	fixed map[object.Key]scenario.Object
	// startedAt is when the cluster was set up, and emptiedAt when it last was empty.
	startedAt, emptiedAt time.Time
}

func newRestorer(r *run, shared *Shared) *restorer {
	empty, fixed := shared.empty.Load(), maps.Clone(r.writer.applied)
	maps.DeleteFunc(fixed, func(key object.Key, _ scenario.Object) bool {
		return !slices.ContainsFunc(empty.inputs, func(input trace.Input) bool { return input.Object == key })
	})
	for _, obj := range shared.common.Given {
		fixed[r.KeyOf(obj)] = obj
	}
	return &restorer{run: r, shared: shared, empty: empty, fixed: fixed, startedAt: r.Start, emptiedAt: r.Start}
}

// reach puts the spec's given objects in place. It calls begin once all that is left to do is to create some.
func (r *restorer) reach(ctx context.Context, begin func(placed []object.Key, since time.Time)) error {
	r.faults.Clear()
	// Nothing is judged on the way, so Pods need not take their time to go.
	defer r.cluster.Writer.HasKubelet.Store(r.cluster.Writer.HasKubelet.Swap(false))
	r.beginStep(0)
	given := slices.DeleteFunc(slices.Clone(r.spec.Given), func(obj scenario.Object) bool { return slices.Contains(r.shared.common.Given, obj) })
	kept := slices.DeleteFunc(slices.Clone(given), func(obj scenario.Object) bool { return !r.canStay(obj) })
	if isBack, err := r.takeBack(ctx, kept); err != nil {
		return err
	} else if !isBack {
		if err := r.rebuild(ctx, kept); err != nil {
			return err
		}
	}
	var placed []object.Key
	for _, obj := range kept {
		placed = append(placed, r.KeyOf(obj))
	}
	begin(placed, r.oldestTime())
	missing := slices.DeleteFunc(slices.Clone(given), func(obj scenario.Object) bool { return slices.Contains(kept, obj) })
	if err := r.create(ctx, missing); err != nil {
		return err
	}
	if err := r.rest(ctx); err != nil {
		return err
	}
	r.seen.SetUp = r.moment()
	r.learn(given, r.seen.SetUp.State)
	return nil
}

// rest lets timers run out before the first step, as in a cold run.
func (r *restorer) rest(ctx context.Context) error {
	span := r.restBeforeSteps()
	if r.PutsOff > 0 || span == 0 {
		return r.observer.restFor(ctx, span)
	}
	return r.wait.leap(ctx, r.time.Now().Add(span))
}

// canStay reports whether an object is there and is, or can be made, as good as new. A generation would tell of the update.
func (r *restorer) canStay(obj scenario.Object) bool {
	current := r.find(r.KeyOf(obj))
	return current != nil && !object.IsTerminating(current) && (current.GetGeneration() == 0 || r.isAsApplied(obj))
}

func (r *restorer) isAsApplied(obj scenario.Object) bool {
	applied := r.writer.applied[r.KeyOf(obj)]
	return r.find(r.KeyOf(obj)) != nil && applied.Unstructured != nil && reflect.DeepEqual(applied.Object, obj.Object)
}

// takeBack reports whether it is enough to remove all other inputs.
func (r *restorer) takeBack(ctx context.Context, kept scenario.Objects) (isBack bool, err error) {
	var known start
	if r.shared.withStart(kept, func(s *start) { known = *s }); len(kept) == 0 || known.Objects == nil || known.misses >= hopelessMisses {
		return false, nil
	}
	isBack, err = r.returnTo(ctx, kept, known.State)
	r.shared.withStart(kept, func(s *start) {
		if s.misses++; isBack {
			s.misses = max(s.misses-2, -hopelessMisses)
		}
	})
	return isBack, err
}

func (r *restorer) rebuild(ctx context.Context, kept scenario.Objects) error {
	if isBack, err := r.returnTo(ctx, nil, r.empty.State); err != nil || !isBack {
		return errors.Join(errNotRestored, err)
	}
	r.emptiedAt = r.time.Now()
	if err := r.create(ctx, kept); err != nil {
		return err
	}
	r.learn(kept, r.moment().State)
	return nil
}

// returnTo deletes the other inputs as a user would, so that the controller cleans up, and then purges what it has left.
func (r *restorer) returnTo(ctx context.Context, kept scenario.Objects, want state.State) (isBack bool, err error) {
	stays := maps.Clone(r.fixed)
	for _, obj := range kept {
		stays[r.KeyOf(obj)] = obj
	}
	before := r.history.length()
	for _, key := range slices.SortedFunc(maps.Keys(r.writer.applied), object.Key.Compare) {
		obj, isKept := stays[key]
		if isKept && !r.isAsApplied(obj) {
			err = r.writer.Apply(ctx, obj)
		} else if !isKept {
			if delete(r.writer.applied, key); r.find(key) != nil {
				err = r.cluster.Writer.Delete(ctx, key, "")
			}
		}
		if err != nil && !apierrors.IsNotFound(err) {
			return false, err
		}
	}
	for range purges {
		if err := r.settleAfter(ctx, before); err != nil {
			return false, err
		}
		before = r.history.length()
		differences := slices.DeleteFunc(r.Goal.Noise.Compare(want, r.moment().State), func(d state.Difference) bool {
			return d.Evidence.Has(^(state.Stamp | state.Race | state.Follows))
		})
		leftovers := slices.DeleteFunc(slices.Clone(differences), func(d state.Difference) bool {
			return !d.Extra() || d.Field != "" && d.Field != state.Terminating
		})
		if len(leftovers) == 0 {
			return len(differences) == 0, nil
		}
		for _, d := range leftovers {
			if obj := r.find(d.Object); obj != nil {
				if err := r.cluster.Writer.Purge(ctx, obj); err != nil {
					return false, err
				}
			}
		}
	}
	return false, nil
}

func (r *restorer) create(ctx context.Context, objects scenario.Objects) error {
	before := r.history.length()
	if err := each(ctx, objects, r.writer.Apply); err != nil {
		return err
	}
	return r.settleAfter(ctx, before)
}

// settleAfter waits for the controller, and for the work that it puts off, if anything has changed since the history had that length.
func (r *restorer) settleAfter(ctx context.Context, length int) error {
	if err := r.cluster.Mirror.Sync(ctx); err != nil || r.history.length() == length {
		return err
	}
	r.beginStep(0)
	r.pods.resetPollDetection()
	if err := r.wait.settle(ctx); err != nil {
		return err
	}
	return r.observer.restFor(ctx, min(r.PutsOff, briefRest))
}

func (r *restorer) learn(given scenario.Objects, now state.State) {
	r.shared.withStart(given, func(s *start) {
		if s.Objects == nil {
			s.State = now
		}
	})
}

// oldestTime bounds the times that the cluster's objects can hold.
func (r *restorer) oldestTime() time.Time {
	if len(r.empty.Times()) > 0 {
		return r.startedAt
	}
	return r.emptiedAt
}
