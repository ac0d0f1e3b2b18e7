package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconverge/reconverge/harness/scenario"
	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/model/object"
)

// kindUse is a place where the spec names a kind.
type kindUse struct {
	kind   string
	source scenario.Source
}

// checkKinds refuses an unknown kind before the subject starts. Left alone, it would make an absence come true.
func (r *run) checkKinds(context.Context) error {
	var uses []kindUse
	var late []object.Key
	addObjects := func(objects scenario.Objects) {
		for _, obj := range objects {
			key := object.KeyOf(obj.Unstructured)
			uses = append(uses, kindUse{key.QualifiedKind(), obj.Source})
			if key.IsCRD() {
				defined := object.Defines(obj.Unstructured)
				late = append(late, object.Key{Group: defined.Group, Kind: defined.Kind})
			}
		}
	}
	addRef := func(ref *scenario.Ref, source scenario.Source) {
		if ref != nil && ref.Kind != "" {
			uses = append(uses, kindUse{kindOf(*ref), source})
		}
	}
	expectations := slices.Concat(r.spec.Expect, r.spec.Never)
	addObjects(r.spec.Given)
	for _, step := range r.spec.Steps {
		addObjects(step.Apply)
		expectations = append(expectations, step.Expect...)
		switch {
		case step.Patch != nil:
			addRef(&step.Patch.Object, step.Source)
		case step.Delete != nil:
			addRef(step.Delete.Object, step.Source)
		case step.Fault != nil:
			addRef(&scenario.Ref{Kind: step.Fault.Match.Kind}, step.Source)
		}
	}
	for _, expectation := range expectations {
		addRef(expectation.Object, expectation.Source)
	}
	r.unknownKinds = slices.DeleteFunc(uses, func(u kindUse) bool {
		return slices.ContainsFunc(late, func(key object.Key) bool { return key.IsKind(u.kind) })
	})
	if len(r.spec.Setup) > 0 {
		return nil
	}
	return r.recheckKinds()
}

// recheckKinds spares the kinds that are still unknown while a command is to come, since any may install a CRD.
func (r *run) recheckKinds() error {
	commandsLeft := slices.ContainsFunc(r.spec.Steps[r.step:], func(step scenario.Step) bool { return step.Exec != nil && !step.IsCheck() })
	var unknown []kindUse
	for _, u := range r.unknownKinds {
		if _, err := r.cluster.Resolve(u.kind); err != nil {
			if !commandsLeft {
				return u.source.Errorf("%w", err)
			}
			unknown = append(unknown, u)
		}
	}
	r.unknownKinds = unknown
	return nil
}

// kindOf returns the kind of a reference as Kind or Kind.group.
func kindOf(ref scenario.Ref) string {
	if version, _ := schema.ParseGroupVersion(ref.APIVersion); version.Group != "" && schema.ParseGroupKind(ref.Kind).Group == "" {
		return ref.Kind + "." + version.Group
	}
	return ref.Kind
}

// keyOf returns the key that a manifest has once it is in the cluster.
func (r *run) keyOf(obj *unstructured.Unstructured) object.Key { return r.placed(object.KeyOf(obj)) }

// placed completes a key as the user wrote it with its group and its default namespace.
func (r *run) placed(key object.Key) object.Key {
	resource, err := r.cluster.Resolve(key.QualifiedKind())
	switch {
	case err != nil:
		return key
	case !resource.Namespaced:
		key.Namespace = ""
	case key.Name != "":
		key.Namespace = cmp.Or(key.Namespace, "default")
	}
	key.Group, key.Kind = resource.Group, resource.Kind
	return key
}

// blameInput turns the server's refusal into the user's mistake, and leaves any other error as it is.
func blameInput(source scenario.Source, what string, err error) error {
	refused := errors.Is(err, cluster.ErrUnknownKind) || errors.Is(err, cluster.ErrNotOurs) ||
		apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) ||
		apierrors.IsForbidden(err) || apierrors.IsNotFound(err) || apierrors.IsMethodNotSupported(err) ||
		apierrors.IsRequestEntityTooLargeError(err) || apierrors.IsUnsupportedMediaType(err)
	if refused {
		return source.Errorf("%s: %w", what, err)
	}
	return fmt.Errorf("%s: %w", what, err)
}
