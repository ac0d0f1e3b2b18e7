package reports

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/model/result"
)

// mergeOverview adds what a shard reached, tried and set aside.
func mergeOverview(merged, part *result.Report) {
	merged.MinCoverage = max(merged.MinCoverage, part.MinCoverage)
	merged.HasMinCoverage = merged.HasMinCoverage || part.HasMinCoverage
	merged.Properties = addUp(merged.Properties, part.Properties,
		func(t result.Tally) string { return string(t.Property) }, (*result.Tally).Add)
	merged.Uncompared = addUp(merged.Uncompared, part.Uncompared,
		func(u result.Uncompared) string { return u.Object + " " + u.Field }, func(*result.Uncompared, result.Uncompared) {})
	merged.StandIns = union(merged.StandIns, part.StandIns)
	merged.DefaultCommands = union(merged.DefaultCommands, part.DefaultCommands)
	merged.RefusedConnections = union(merged.RefusedConnections, part.RefusedConnections)
	merged.UnusedRights = slices.DeleteFunc(merged.UnusedRights, func(right string) bool { return !slices.Contains(part.UnusedRights, right) })
	merged.Edits = append(merged.Edits, part.Edits...)
	merged.Rights, merged.Code = max(merged.Rights, part.Rights), mergeCode(merged.Code, part.Code)
	merged.Writes = addUp(merged.Writes, part.Writes,
		func(w result.Write) string { return w.Request }, func(sum *result.Write, w result.Write) { sum.Struck = sum.Struck || w.Struck })
	merged.Coverage = addUp(merged.Coverage, part.Coverage,
		func(c result.Coverage) string { return c.Family }, (*result.Coverage).Add)
	merged.SetAside = addUp(merged.SetAside, part.SetAside,
		func(s result.SetAside) string { return s.Rule },
		func(sum *result.SetAside, s result.SetAside) {
			sum.Count, sum.Runs = sum.Count+s.Count, sum.Runs+s.Runs
		})
	// Every shard makes the reference run. One that saw more refused has the most to tell.
	if part.Reference != nil && (merged.Reference == nil || len(part.Reference.Refused) > len(merged.Reference.Refused)) {
		merged.Reference = part.Reference
	}
}

// mergeCode puts the profiles end to end, under one line for their mode: go tool cover adds up the blocks that repeat.
func mergeCode(a, b *result.Code) *result.Code {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	blocks := b.Profile
	if len(a.Profile) > 0 {
		_, blocks, _ = bytes.Cut(blocks, []byte("\n"))
	}
	return &result.Code{
		Functions: a.Functions, Profile: slices.Concat(a.Profile, blocks),
		Unreached: slices.DeleteFunc(slices.Clone(a.Unreached), func(f result.Function) bool { return !slices.Contains(b.Unreached, f) }),
	}
}

// addUp adds each item to the sum that has its name, or else makes it a new one.
func addUp[T any](sums, items []T, name func(T) string, add func(sum *T, item T)) []T {
	for _, item := range items {
		if at := slices.IndexFunc(sums, func(sum T) bool { return name(sum) == name(item) }); at >= 0 {
			add(&sums[at], item)
		} else {
			sums = append(sums, item)
		}
	}
	return sums
}

// unusedAccepts warns of the accepted IDs that matched nothing in any shard. A whole has its own warning.
func unusedAccepts(parts []*result.Report) []string {
	unused := slices.Clone(parts[0].UnusedAccepts)
	for _, part := range parts {
		unused = slices.DeleteFunc(unused, func(id string) bool { return !slices.Contains(part.UnusedAccepts, id) })
	}
	if len(parts) < 2 || len(unused) == 0 {
		return nil
	}
	return []string{"These accepted findings did not occur in any shard: " + strings.Join(unused, ", ") + "."}
}
