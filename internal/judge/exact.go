package judge

import (
	"fmt"
	"slices"

	"github.com/reconverge/reconverge/chaos"
)

// exactStory names the reconcile that read the culprit, where the subject's cached lookups were recorded.
func (t trial) exactStory(culprit Input) string {
	for _, e := range slices.Backward(t.Events) {
		if e.At <= culprit.At && e.Origin == string(chaos.FromReconcile) && e.Object == culprit.Object {
			return fmt.Sprintf("It was last read by %s.", e.Text)
		}
	}
	return ""
}
