package run

import (
	"context"
	"slices"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/object"
)

// readWarnings notes the warning Events about the run's objects that it has not seen before. No mirror holds Events.
func (w *world) readWarnings(ctx context.Context) error {
	events, err := w.cluster.Writer.Warnings(ctx)
	if err != nil || len(events) == 0 {
		return err
	}
	keys := map[string]object.Key{}
	for _, obj := range w.cluster.Mirror.Snapshot() {
		keys[string(obj.GetUID())] = object.KeyOf(obj)
	}
	for _, event := range events {
		key, isOurs := keys[object.Field[string](event.Object, "involvedObject", "uid")]
		warning := judge.Warning{
			Object: key, Reason: object.Field[string](event.Object, "reason"), Message: object.Field[string](event.Object, "message"),
		}
		if warning.Step = w.step; isOurs && !slices.ContainsFunc(w.seen.Warnings, warning.Repeats) {
			w.seen.Warnings = append(w.seen.Warnings, warning)
		}
	}
	return nil
}
