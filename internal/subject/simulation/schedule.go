package simulation

import (
	"cmp"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"time"
)

// move is one thing that the driver can let happen: a watch event, or the start of a reconcile.
type move struct {
	// source is the kind of the event, or the controller.
	source string
	// revision is that of an event.
	revision uint64
	// name and since are those of a turn.
	name  string
	since time.Duration
	make  func()
}

// isFormality reports whether the move is a list, a bookmark or the end of a watch.
// Bookmarks come by the real clock, so they must not sway a schedule.
func (m move) isFormality() bool { return m.name == "" && m.revision == 0 }

// schedule chooses among moves. Its choices depend on its seed and the moves alone.
type schedule struct {
	seed   int64
	random *rand.Rand
}

func newSchedule(seed int64) *schedule {
	return &schedule{seed, rand.New(rand.NewPCG(uint64(seed), 0))}
}

// choose, with no seed, takes events in the server's order and then the turn that has waited longest.
func (s *schedule) choose(moves []move) move {
	if i := slices.IndexFunc(moves, move.isFormality); i >= 0 {
		return moves[i]
	}
	slices.SortStableFunc(moves, func(a, b move) int {
		return cmp.Or(
			cmp.Compare(min(len(a.name), 1), min(len(b.name), 1)), cmp.Compare(a.revision, b.revision),
			cmp.Compare(a.since, b.since), cmp.Compare(a.source, b.source), cmp.Compare(a.name, b.name))
	})
	if s.seed == 0 || len(moves) == 1 {
		return moves[0]
	}
	total := 0
	for _, m := range moves {
		total += s.weight(m.source)
	}
	draw := s.random.IntN(total)
	return moves[slices.IndexFunc(moves, func(m move) bool {
		draw -= s.weight(m.source)
		return draw < 0
	})]
}

// weight makes some sources lag far behind others, which even chances would hardly ever do.
func (s *schedule) weight(source string) int {
	hash := fnv.New64a()
	hash.Write([]byte(source))
	return 1 << (3 * rand.New(rand.NewPCG(uint64(s.seed), hash.Sum64())).IntN(4))
}
