package run

import (
	"context"
	"slices"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// readWarnings notes the warning Events about the custom resources that the steps have changed. No mirror holds Events.
func (w *world) readWarnings(ctx context.Context) error {
	changed := slices.DeleteFunc(slices.Clone(w.seen.Inputs), func(input trace.Input) bool { return !input.EditsSpec() })
	if len(changed) == 0 {
		return nil
	}
	events, err := w.cluster.Writer.Warnings(ctx)
	for _, event := range events {
		about := object.Field[string](event.Object, "involvedObject", "uid")
		for _, input := range changed {
			if obj := w.find(input.Object); obj != nil && string(obj.GetUID()) == about {
				w.seen.Warnings = append(w.seen.Warnings, judge.Warning{
					Object: input.Object, Reason: object.Field[string](event.Object, "reason"), Message: object.Field[string](event.Object, "message"),
				})
				break
			}
		}
	}
	return err
}
