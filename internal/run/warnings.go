package run

import (
	"context"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/object"
)

// readWarnings notes the warning Events about the custom resources whose specs the steps have changed. No mirror holds Events.
func (w *world) readWarnings(ctx context.Context) error {
	read := map[object.Key]bool{}
	for _, input := range w.seen.Inputs {
		obj := w.find(input.Object)
		if !input.EditsSpec() || obj == nil || read[input.Object] {
			continue
		}
		read[input.Object] = true
		events, err := w.cluster.Writer.Warnings(ctx, obj)
		if err != nil {
			return err
		}
		for _, event := range events {
			w.seen.Warnings = append(w.seen.Warnings, judge.Warning{
				Object: input.Object, Reason: object.Field[string](event.Object, "reason"), Message: object.Field[string](event.Object, "message"),
			})
		}
	}
	return nil
}
