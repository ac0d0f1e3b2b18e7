package plan

import (
	"cmp"
	"slices"
	"sort"

	"github.com/reconverge/reconverge/internal/model/result"
)

// Queue says which run to make next, so that a plan cut short at any point has tried a fair part of everything.
// Late objects go first, since a missing watch is the commonest bug. Each family then gets a first run. Then come the first round and whatever nothing has struck. What has been struck least goes first; among equals the families
// take turns, and each starts with its most promising run. The zero value is empty.
type Queue[T any] struct {
	lanes   []*lane[T]
	byName  map[laneName]*lane[T]
	served  map[string]int
	strikes map[target]int
	// done has what the runs so far do for the first round.
	done  map[result.Due]bool
	added int
}

type target struct{ scenario, what string }

type laneName struct {
	family string
	target target
	due    result.Due
	leads  bool
}

// lane is the waiting runs of one family that strike one target, the most promising first.
type lane[T any] struct {
	laneName
	waiting []queued[T]
}

type queued[T any] struct {
	rank, arrival int
	item          T
}

// Add queues an item that stands for a run.
func (q *Queue[T]) Add(run Run, item T) {
	if q.byName == nil {
		q.byName, q.served, q.strikes = map[laneName]*lane[T]{}, map[string]int{}, map[target]int{}
		// Runs that do nothing for the first round go with those whose part in it is done.
		q.done = map[result.Due]bool{{}: true}
	}
	name := laneName{family: run.CoverageFamily(), due: run.due, leads: run.leads}
	if run.target != "" {
		name.target = target{run.Scenario, run.target}
	}
	l := q.byName[name]
	if l == nil {
		l = &lane[T]{laneName: name}
		q.byName[name], q.lanes = l, append(q.lanes, l)
	}
	at := sort.Search(len(l.waiting), func(i int) bool { return l.waiting[i].rank > run.rank })
	l.waiting = slices.Insert(l.waiting, at, queued[T]{run.rank, q.added, item})
	q.added++
}

// Next takes the item whose turn it is, and reports whether there was one.
func (q *Queue[T]) Next() (item T, found bool) {
	if len(q.lanes) == 0 {
		return item, false
	}
	l := slices.MinFunc(q.lanes, q.compare)
	item, l.waiting = l.waiting[0].item, l.waiting[1:]
	q.served[l.family]++
	q.done[l.due] = true
	if l.target != (target{}) {
		q.strikes[l.target]++
	}
	if len(l.waiting) == 0 {
		delete(q.byName, l.laneName)
		q.lanes = slices.DeleteFunc(q.lanes, func(other *lane[T]) bool { return other == l })
	}
	return item, true
}

func (q *Queue[T]) compare(a, b *lane[T]) int {
	servedA, servedB := q.served[a.family], q.served[b.family]
	return cmp.Or(
		cmp.Compare(q.round(a), q.round(b)),
		cmp.Compare(q.strikes[a.target], q.strikes[b.target]),
		cmp.Compare(servedA, servedB),
		cmp.Compare(a.waiting[0].rank, b.waiting[0].rank),
		cmp.Compare(a.waiting[0].arrival, b.waiting[0].arrival))
}

func (q *Queue[T]) round(l *lane[T]) int {
	switch {
	case l.leads:
		return 0
	case q.served[l.family] == 0:
		return 1
	case !q.done[l.due] || l.target != (target{}) && q.strikes[l.target] == 0:
		return 2
	}
	return 3
}
