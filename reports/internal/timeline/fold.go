package timeline

import (
	"slices"
	"strings"
)

// Up to this many alike entries stay apart, so that a condition that flips and flips back can be seen to.
const maxRepeats = 3

// fold shortens the entries of one step. Nothing is folded across a fault, a
// start or a stop, unless that is itself what repeats.
func fold(entries []*Entry) []*Entry {
	var folded []*Entry
	seen := map[string]int{}
	from := 0
	for i, e := range entries {
		if e.Sort != Fault && e.Sort != Lifecycle {
			continue
		}
		if seen[e.likeness]++; seen[e.likeness] <= maxRepeats {
			folded = append(folded, foldRepeats(foldInformers(entries[from:i]))...)
			from = i
		}
	}
	return append(folded, foldRepeats(foldInformers(entries[from:]))...)
}

// foldInformers makes one entry of the requests that fill the controller's caches.
func foldInformers(entries []*Entry) []*Entry {
	var kinds []string
	for _, e := range entries {
		if e.watches && e.informer != "" {
			kinds = append(kinds, e.informer)
		}
	}
	slices.Sort(kinds)
	kinds = slices.Compact(kinds)
	var folded []*Entry
	var all *Entry
	for _, e := range entries {
		switch {
		case !slices.Contains(kinds, e.informer):
			folded = append(folded, e)
		case all == nil:
			all = &Entry{Sort: Read, Action: "watch", Target: strings.Join(kinds, ", "), Count: 1, At: e.At, Until: e.At, likeness: "informers"}
			folded = append(folded, all)
		}
	}
	return folded
}

// foldRepeats counts a frequent entry at its first place. It looks for no
// period, because the requests and changes of a loop interleave by chance.
func foldRepeats(entries []*Entry) []*Entry {
	total := map[string]int{}
	for _, e := range entries {
		total[e.likeness]++
	}
	var folded []*Entry
	latest := map[string]*Entry{}
	for _, e := range entries {
		earlier := latest[e.likeness]
		if earlier != nil && (total[e.likeness] > maxRepeats || earlier == folded[len(folded)-1]) {
			earlier.Count++
			earlier.Until = e.Until
			continue
		}
		latest[e.likeness] = e
		folded = append(folded, e)
	}
	return folded
}
