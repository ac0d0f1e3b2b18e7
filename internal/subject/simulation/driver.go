package simulation

import (
	"context"
	"math"
	"slices"
	"strconv"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/metadata"

	"github.com/reconverge/reconverge/internal/model/object"
)

const forever = time.Duration(math.MaxInt64)

// survey is what can happen next, at a moment when every goroutine of the controller waits.
type survey struct {
	moves []move
	// nextTurn is the time until a turn that is not yet due.
	nextTurn    time.Duration
	awaitsWatch bool
	woke        bool
}

// drive makes one move at a time, and lets time pass when there is none. It
// returns after limit, once wake is true, or when there is no move and done says so.
// done also gives the time after which it wants to be asked again.
func (v *virtual) drive(ctx context.Context, limit time.Duration, done func(survey) (time.Duration, bool), wake func() bool) error {
	if step := v.Recorder.Step(); step != v.step {
		v.step = step
		v.forgetRepeats()
	}
	for until := time.Now().Add(limit); ; {
		synctest.Wait()
		if restarted, err := v.supervise(); err != nil {
			return err
		} else if restarted {
			continue
		}
		s, err := v.survey(ctx, wake)
		left := time.Until(until)
		if err != nil || s.woke || left <= 0 {
			return err
		}
		if len(s.moves) > 0 {
			v.make(v.schedule.choose(s.moves))
			continue
		}
		again, finished := done(s)
		if finished {
			return nil
		}
		v.sleep(min(left, again, s.nextTurn, longestSleep))
	}
}

func (v *virtual) make(m move) {
	m.make()
	if !m.isFormality() {
		v.markBusy()
		time.Sleep(moveTime)
	}
}

// sleep ends early when the controller does something.
func (v *virtual) sleep(span time.Duration) {
	select {
	case <-v.stirred: // That was before the survey.
	default:
	}
	timer := time.NewTimer(span)
	defer timer.Stop()
	select {
	case <-v.stirred:
	case <-timer.C:
	}
}

// survey gives the other actors a turn, and waits in real time until the events of all writes so far are at hand.
func (v *virtual) survey(ctx context.Context, wake func() bool) (s survey, err error) {
	streams := v.openStreams()
	v.outside(func() {
		if err = context.Cause(ctx); err == nil {
			err = v.launcher.Unfit()
		}
		if err == nil {
			_, err = v.Work(ctx)
		}
		if err != nil {
			return
		}
		v.Tap.AwaitArrivals()
		s.awaitsWatch, s.woke = v.Tap.AwaitsWatch(), wake != nil && wake()
		for _, st := range streams {
			if revision, ready := st.from.Peek(); ready {
				s.moves = append(s.moves, move{source: st.from.Kind().String(), revision: revision, make: st.deliver})
			}
		}
	})
	turns, next := v.dueTurns()
	s.moves, s.nextTurn = append(s.moves, turns...), next
	if v.paused.Load() {
		s.moves = nil
	}
	return s, err
}

var crds = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}

const crdKind = "CustomResourceDefinition"

// expectCRDs tells the tap of the present CRDs if the controller watches them, because the cluster's mirror does not.
func (v *virtual) expectCRDs(ctx context.Context) error {
	if !slices.Contains(v.Tap.Status().Watching, schema.GroupKind{Group: crds.Group, Kind: crdKind}) {
		return nil
	}
	client, err := metadata.NewForConfig(v.Cluster.Config())
	if err != nil {
		return err
	}
	list, err := client.Resource(crds).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, item := range list.Items {
		crd := &unstructured.Unstructured{}
		crd.SetGroupVersionKind(crds.GroupVersion().WithKind(crdKind))
		crd.SetName(item.Name)
		crd.SetLabels(item.Labels)
		revision, _ := strconv.ParseUint(item.ResourceVersion, 10, 64)
		v.Tap.Changed(object.Change{New: crd, Revision: revision})
	}
	return nil
}
