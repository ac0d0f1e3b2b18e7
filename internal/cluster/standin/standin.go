// Package standin plays the controllers of other projects' kinds. Like the simulated node, it acts only when it is given a turn.
package standin

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconverge/reconverge/internal/cluster/apply"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/readiness"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// Set is the stand-ins of one run. Its methods must be called one at a time.
type Set struct {
	writer   *apply.Writer
	recorder *trace.Recorder
	standIns []scenario.StandIn
	// isGiven reports whether the user's manifest has an object's status.
	isGiven func(object.Key) bool

	shapes  map[schema.GroupKind]readiness.Shape
	answers map[types.UID]*answer
	armed   []scenario.StandInFault
	struck  map[scenario.StandInFault][]object.Key
	// answered has the kinds of which an object has got a status.
	answered map[string]bool
}

// answer is the last that an object has got.
type answer struct {
	fault      scenario.StandInFaultType
	generation int64
	since      time.Time
	// revision is the object's after it.
	revision uint64
}

// New returns stand-ins that have done nothing yet.
func New(standIns []scenario.StandIn, writer *apply.Writer, recorder *trace.Recorder, isGiven func(object.Key) bool) *Set {
	return &Set{
		writer: writer, recorder: recorder.For(trace.ByStandIn), standIns: standIns, isGiven: isGiven,
		shapes: map[schema.GroupKind]readiness.Shape{}, answers: map[types.UID]*answer{},
		struck: map[scenario.StandInFault][]object.Key{}, answered: map[string]bool{},
	}
}

// Answered lists the kinds that it has written a status for.
func (s *Set) Answered() []string { return slices.Sorted(maps.Keys(s.answered)) }

// Arm has a fault strike until Heal.
func (s *Set) Arm(fault scenario.StandInFault) { s.armed = append(s.armed, fault) }

// MayFail reports whether a fault is armed.
func (s *Set) MayFail() bool { return len(s.armed) > 0 }

// Heal ends the faults, and tells of the objects that each has hit.
func (s *Set) Heal(tell func(scenario.StandInFault, []object.Key)) {
	for _, fault := range s.armed {
		tell(fault, s.struck[fault])
	}
	s.armed = nil
	clear(s.struck)
}

// Advance makes ready the objects that no fault strikes.
func (s *Set) Advance(ctx context.Context) ([]trace.Progress, error) { return s.turn(ctx, false) }

// Fail answers the others.
func (s *Set) Fail(ctx context.Context) ([]trace.Progress, error) { return s.turn(ctx, true) }

var hows = map[scenario.StandInFaultType]string{"": string(trace.MarkedReady), scenario.StandInLate: "got no answer", scenario.StandInFailing: "failed"}

func (s *Set) turn(ctx context.Context, ofFaults bool) (made []trace.Progress, err error) {
	if err := s.writer.Mirror.Sync(ctx); err != nil {
		return nil, err
	}
	for _, obj := range s.writer.Mirror.Snapshot() {
		key := object.KeyOf(obj)
		at := slices.IndexFunc(s.standIns, func(standIn scenario.StandIn) bool { return key.IsKind(standIn.Kind) })
		if at < 0 || object.IsTerminating(obj) || s.isGiven(key) {
			continue
		}
		fault := s.faultOn(key)
		if (fault.Type != "") != ofFaults || !ofFaults && s.waitsForStruck(obj) {
			continue
		}
		changed, err := s.answer(ctx, s.standIns[at], obj, fault.Type)
		if err != nil {
			return nil, err
		}
		if changed {
			made = append(made, trace.Progress{Object: obj, How: hows[fault.Type]})
		}
		if ofFaults && !slices.Contains(s.struck[fault], key) {
			s.struck[fault] = append(s.struck[fault], key)
		}
	}
	return made, s.writer.Mirror.Sync(ctx)
}

func (s *Set) faultOn(key object.Key) (fault scenario.StandInFault) {
	if i := slices.IndexFunc(s.armed, func(f scenario.StandInFault) bool { return key.IsKind(f.Kind) }); i >= 0 {
		return s.armed[i]
	}
	return fault
}

// waitsForStruck reports whether an object refers to one that a fault keeps from working, as a Certificate does to its Issuer.
func (s *Set) waitsForStruck(obj *unstructured.Unstructured) bool {
	return s.MayFail() && slices.ContainsFunc(s.writer.Mirror.Snapshot(), func(other *unstructured.Unstructured) bool {
		key := object.KeyOf(other)
		return s.faultOn(key).Type != "" && !s.isGiven(key) && refersTo(obj.Object["spec"], key)
	})
}

func refersTo(value any, key object.Key) bool {
	within, _ := value.([]any)
	if fields, isMap := value.(map[string]any); isMap {
		if fields["name"] == key.Name && (fields["kind"] == nil || fields["kind"] == key.Kind) {
			return true
		}
		within = slices.Collect(maps.Values(fields))
	}
	return slices.ContainsFunc(within, func(item any) bool { return refersTo(item, key) })
}

func (s *Set) answer(ctx context.Context, standIn scenario.StandIn, obj *unstructured.Unstructured, fault scenario.StandInFaultType) (changed bool, err error) {
	shape, err := s.shapeOf(ctx, standIn, obj.GroupVersionKind().GroupKind())
	if err != nil {
		return false, err
	}
	a := s.answers[obj.GetUID()]
	isNew := a == nil || a.fault != fault || shape.HasSubresource && a.generation != obj.GetGeneration()
	if isNew {
		a = &answer{fault: fault, generation: obj.GetGeneration(), since: s.writer.Now()}
		s.answers[obj.GetUID()] = a
	}
	if fault == scenario.StandInLate {
		return isNew, nil
	}
	if fault == "" {
		if changed, err = s.issue(ctx, obj); err != nil {
			return false, err
		}
	}
	if a.revision == object.Revision(obj) {
		return changed, nil
	}
	status := map[string]any{}
	maps.Copy(status, shape.Status(obj, fault == "", a.since))
	for name, value := range standIn.Status {
		if fault == "" || value == nil {
			status[name] = value
		}
	}
	if len(status) == 0 && fault == "" {
		return false, standIn.Source.Errorf("the schema of %s suggests no ready status; give its stand-in a status", obj.GetKind())
	}
	var subresource string
	if shape.HasSubresource {
		subresource = "status"
	}
	written, err := s.patch(ctx, object.KeyOf(obj), subresource, map[string]any{"status": status})
	switch {
	case apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsForbidden(err):
		return false, standIn.Source.Errorf("the server refuses the status of the stand-in for %s; give it another, or disable it: %w", obj.GetKind(), err)
	case apierrors.IsNotFound(err):
		return changed, nil
	case err != nil:
		return false, err
	}
	a.revision, s.answered[object.KeyOf(obj).QualifiedKind()] = written, true
	return changed || written != object.Revision(obj), nil
}

func (s *Set) shapeOf(ctx context.Context, standIn scenario.StandIn, kind schema.GroupKind) (shape readiness.Shape, err error) {
	shape, known := s.shapes[kind]
	if !known {
		if shape, err = readShape(ctx, s.writer, standIn); err == nil {
			s.shapes[kind] = shape
		}
	}
	return shape, err
}

func (s *Set) patch(ctx context.Context, key object.Key, subresource string, fields map[string]any) (revision uint64, err error) {
	patch, err := json.Marshal(fields)
	if err != nil {
		return 0, err
	}
	client, err := s.writer.ClientFor(key)
	if err != nil {
		return 0, err
	}
	result, err := client.Patch(ctx, key.Name, types.MergePatchType, patch, strict, strings.Fields(subresource)...)
	return s.note(trace.Event{Verb: "patch", Subresource: subresource, Object: key}, result, err)
}

// strict has the server name a field of the user's that the schema lacks.
var strict = metav1.PatchOptions{FieldValidation: metav1.FieldValidationStrict}

func (s *Set) note(write trace.Event, result *unstructured.Unstructured, err error) (revision uint64, _ error) {
	if err := s.writer.NoteResult(write.Object, result, err); err != nil {
		return 0, fmt.Errorf("%s %s: %w", write.Verb, write.Object, err)
	}
	write.Type, write.Code, write.Revision = trace.Request, http.StatusOK, object.Revision(result)
	s.recorder.Record(write)
	return write.Revision, nil
}
