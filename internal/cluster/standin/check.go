package standin

import (
	"context"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/reconverge/reconverge/internal/cluster/apply"
	"github.com/reconverge/reconverge/internal/cluster/catalog"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/readiness"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/spelling"
)

// Check returns a [*scenario.Error] if a stand-in's kind is not that of a CRD, or its status has a field that the kind lacks.
func Check(ctx context.Context, writer *apply.Writer, standIn scenario.StandIn) error {
	_, err := readShape(ctx, writer, standIn)
	return err
}

func readShape(ctx context.Context, writer *apply.Writer, standIn scenario.StandIn) (shape readiness.Shape, err error) {
	resource, err := writer.Kinds.Resolve(standIn.Kind)
	if err != nil {
		return shape, standIn.Source.Errorf("%w", err)
	}
	crd, err := writer.Fetch(ctx, catalog.CRDKey(resource.GroupResource().String()))
	if apierrors.IsNotFound(err) {
		return shape, standIn.Source.Errorf("a stand-in is for a custom resource, and %s is built in", standIn.Kind)
	} else if err != nil {
		return shape, err
	}
	shape = readiness.Of(object.Field[map[string]any](crd.Object, "spec"), resource.Version)
	for _, name := range slices.Sorted(maps.Keys(standIn.Status)) {
		if known := shape.Fields(); known != nil && !slices.Contains(known, name) {
			return shape, standIn.Source.Errorf("unknown field %q in the status of %s; %s", name, standIn.Kind, spelling.Hint(name, known...))
		}
	}
	return shape, nil
}
