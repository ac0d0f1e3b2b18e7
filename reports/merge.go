package reports

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/spelling"
)

// Merge joins the reports of all shards of one plan. It leaves the parts as they are.
func Merge(parts []*result.Report) (*result.Report, error) {
	parts = slices.SortedStableFunc(slices.Values(parts), func(a, b *result.Report) int {
		return cmp.Compare(a.Shard.Index, b.Shard.Index)
	})
	if err := checkShards(parts); err != nil {
		return nil, err
	}
	first := parts[0]
	merged := &result.Report{
		APIVersion: result.APIVersion, Mode: first.Mode, Subject: first.Subject, ReplayFlags: first.ReplayFlags, Invocation: first.Invocation,
		Seed: first.Seed, StartedAt: first.StartedAt, UnusedRights: slices.Clone(first.UnusedRights),
		Unmatched: slices.Clone(first.Unmatched),
	}
	var runs, leftOut []result.Run
	var ended time.Time
	for _, part := range parts {
		if part.StartedAt.Before(merged.StartedAt) {
			merged.StartedAt = part.StartedAt
		}
		if end := part.StartedAt.Add(duration(part.Seconds)); end.After(ended) {
			ended = end
		}
		merged.Interrupted = merged.Interrupted || part.Interrupted
		merged.Warnings = union(merged.Warnings, part.Warnings)
		if merged.Clock != result.RealClock {
			merged.Clock, merged.WhyRealClock = part.Clock, part.WhyRealClock
		}
		merged.Unmatched = slices.DeleteFunc(merged.Unmatched, func(pattern string) bool {
			return !slices.Contains(part.Unmatched, pattern)
		})
		mergeOverview(merged, part)
		merged.Inputs = union(merged.Inputs, part.Inputs)
		runs, leftOut = append(runs, part.Runs...), append(leftOut, part.LeftOut...)
	}
	merged.Seconds = ended.Sub(merged.StartedAt).Seconds()
	merged.Warnings = union(merged.Warnings, unusedAccepts(parts))

	merged.FirstRound = mergeFirstRounds(parts)
	mergedID := mergeFindings(merged, parts)
	for _, run := range mergeRuns(append(runs, leftOut...), len(runs)) {
		run.Files = "" // They stay with their shard.
		if run.leftOut {
			merged.LeftOut = append(merged.LeftOut, run.Run)
		} else {
			merged.Runs = append(merged.Runs, withIDs(run.Run, mergedID))
		}
	}
	merged.Summarize()
	return merged, nil
}

// checkShards takes parts in the order of their indexes.
func checkShards(parts []*result.Report) error {
	if len(parts) == 0 {
		return errors.New("there are no reports to merge")
	}
	first := parts[0]
	count := max(first.Shard.Count, 1)
	present := map[int]bool{}
	for _, part := range parts {
		switch index := part.Shard.Index; {
		case part.Mode != first.Mode:
			return fmt.Errorf("the reports are of different modes, %q and %q", first.Mode, part.Mode)
		case part.Seed != first.Seed:
			return fmt.Errorf("the reports have different seeds, %d and %d; give every shard the same --seed", first.Seed, part.Seed)
		case max(part.Shard.Count, 1) != count:
			return fmt.Errorf("the reports have different shard counts, %d and %d", count, max(part.Shard.Count, 1))
		case part.Plan != first.Plan:
			return errors.New("the reports are of different plans; give every shard the same inputs, in the same order")
		case index < 0 || index >= count:
			return fmt.Errorf("shard %d/%d is out of range", index, count)
		case present[index]:
			return fmt.Errorf("shard %d/%d is given twice", index, count)
		}
		present[part.Shard.Index] = true
	}
	var missing []string
	for index := 0; index < count && len(missing) < 10; index++ {
		if !present[index] {
			missing = append(missing, fmt.Sprintf("%d/%d", index, count))
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("missing %s: %s", spelling.Count(count-len(parts), "shard"), listSome(missing, count-len(parts)))
	}
	return nil
}

type mergedRun struct {
	result.Run
	leftOut bool
}

// mergeRuns keeps the worst outcome of a run that several shards made, such as
// a reference run. The first judged runs were judged; the rest were left out.
func mergeRuns(runs []result.Run, judged int) []mergedRun {
	var merged []mergedRun
	position := map[[2]string]int{}
	for i, run := range runs {
		id := [2]string{run.Scenario, run.ID}
		if at, known := position[id]; !known {
			position[id] = len(merged)
			merged = append(merged, mergedRun{run, i >= judged})
		} else if i < judged && gravity[run.Outcome] > gravity[merged[at].Outcome] {
			merged[at].Run = run
		}
	}
	return merged
}

var gravity = map[result.Outcome]int{result.Passed: 1, result.Inconclusive: 2, result.Failed: 3}

func union(a, b []string) []string {
	var all []string
	seen := map[string]bool{}
	for _, text := range slices.Concat(a, b) {
		if !seen[text] {
			seen[text] = true
			all = append(all, text)
		}
	}
	return all
}
