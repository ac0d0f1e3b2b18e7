package judge

import (
	"fmt"
	"maps"
	"slices"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/result"
)

type lives struct{ created, deleted int }

// didHarm finds what a fault made the subject delete or create twice, although the end state hides it.
func (t trial) didHarm() *Failure {
	if t.goal.Baseline == nil || len(t.Fired) == 0 || !t.baselineTookTheSameSteps() {
		return nil
	}
	faulted, unfaulted := t.countLives(t.Observation), t.countLives(t.goal.Baseline)
	for _, key := range slices.SortedFunc(maps.Keys(faulted), object.Key.Compare) {
		got, want := faulted[key], unfaulted[key]
		leftAlone := want.created > 0 && want.deleted == 0
		if !leftAlone || got.deleted == 0 || !t.goal.covers(key) || t.goal.Noise.Ignores(key, "") {
			continue
		}
		return &Failure{
			Class: result.Violation, Object: key, Cause: []string{"history", key.Kind}, Compared: []object.Key{key},
			Message: sentences(
				fmt.Sprintf("%s was created %s and deleted %s. The same steps with no fault create it %s and leave it alone, so the end state hides the harm.",
					key, times(got.created), times(got.deleted), times(want.created)),
				t.faultStory()),
			Hint: "Take neither a failed read nor a stale cache for proof that something is absent: confirm with a live read before creating or deleting.",
		}
	}
	return nil
}

func (t trial) countLives(seen *Observation) map[object.Key]lives {
	counts := map[object.Key]lives{}
	for _, change := range seen.Lives {
		alias := t.goal.Noise.Alias(change.Latest())
		count := counts[alias]
		if change.New == nil {
			count.deleted++
		} else {
			count.created++
		}
		counts[alias] = count
	}
	return counts
}

func times(n int) string {
	switch n {
	case 1:
		return "once"
	case 2:
		return "twice"
	}
	return fmt.Sprintf("%d times", n)
}
