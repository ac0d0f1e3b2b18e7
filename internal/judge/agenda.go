package judge

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/reconverge/reconverge/internal/judge/state"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

const (
	day = 24 * time.Hour
	// usualPassage is the life of most certificates.
	usualPassage = 90 * day
	// Leeway is how late a timer may be.
	Leeway = 10 * time.Minute
	// pastTheHour keeps a stop, and the restart at it, clear of the minutes at which schedules act.
	pastTheHour = 17*time.Minute + 10*time.Second
	// maxNearStops bounds the stops near recorded times. By then a short-lived token has been renewed often enough.
	maxNearStops = 50
)

// Agenda follows the times that a controller records while days pass. It says when to stop, and what is overdue there.
type Agenda struct {
	spec scenario.Spec
	goal Goal
	seen *Observation
	// first is the state in which the days began, and end is when they are over.
	first      state.State
	began, end time.Time
	recorded   map[state.Place]recorded
	nearStops  int
	// dismissed are the lapses that a restart has shown to be none.
	dismissed map[Lapse]bool
}

// recorded is a time in an object, and the stop at which that was first seen.
type recorded struct{ at, since time.Time }

// Renewal is the first time that a controller has by itself moved on a time that it keeps in objects of a kind.
type Renewal struct {
	Kind, Field string
	At          time.Time
}

// NewAgenda begins in a state. It adds the renewals to seen as they happen.
func (g Goal) NewAgenda(spec scenario.Spec, seen *Observation, first state.State, span time.Duration) *Agenda {
	now := first.Origin.Now
	a := &Agenda{spec: spec, goal: g, seen: seen, first: first, began: now, end: now.Add(cmp.Or(span, usualPassage)), dismissed: map[Lapse]bool{}}
	a.Read(first, false)
	for _, r := range a.recorded {
		if past := r.at.Add(2 * Leeway); span == 0 && past.After(a.end) && past.Sub(now) < scenario.LongestPassage {
			a.end = past
		}
	}
	if span == 0 {
		a.end = onTheHour(a.end)
	}
	return a
}

// onTheHour returns the first time for a stop after t.
func onTheHour(t time.Time) time.Time {
	return t.Add(-pastTheHour).Truncate(time.Hour).Add(time.Hour + pastTheHour)
}

// Read takes in the state at a stop. byTimers says that no restart has had a part in it.
func (a *Agenda) Read(s state.State, byTimers bool) {
	before, now := a.recorded, s.Origin.Now
	a.recorded = map[state.Place]recorded{}
	for place, at := range s.Times() {
		old, had := before[place]
		if a.recorded[place] = old; !at.Equal(old.at) {
			a.recorded[place] = recorded{at, now}
		}
		if had && byTimers && at.After(old.at) && a.seen.renewalOf(place) == nil {
			a.seen.Renewals = append(a.seen.Renewals, Renewal{place.Alias.Kind, place.Field, now})
		}
	}
}

func (o *Observation) renewalOf(place state.Place) *Renewal {
	if o != nil {
		for i, r := range o.Renewals {
			if r.Kind == place.Alias.Kind && r.Field == place.Field {
				return &o.Renewals[i]
			}
		}
	}
	return nil
}

// LastRenewal returns how long the days had been passing at the last of the renewals, or 0.
func (o *Observation) LastRenewal() time.Duration {
	if len(o.Renewals) == 0 {
		return 0
	}
	return o.Renewals[len(o.Renewals)-1].At.Sub(o.SetUp.State.Origin.Began.Add(o.Passage.Began))
}

// Next returns the stop after now. Those before a recorded time keep a timer that renews it from being so late that it has expired.
func (a *Agenda) Next(now time.Time) (stop time.Time, isLast bool) {
	switch passed := now.Sub(a.began); {
	case passed < day:
		stop = onTheHour(now.Add(Leeway))
	case passed < usualPassage:
		stop = onTheHour(now.Add(day - time.Hour))
	default:
		stop = onTheHour(now.Add(7 * day))
	}
	regular := stop
	for _, r := range a.recorded {
		lead := r.at.Sub(r.since)
		for _, near := range []time.Time{r.since.Add(lead / 10 * 7), r.since.Add(lead / 20 * 19), r.at.Add(Leeway + time.Minute)} {
			if lead >= 2*Leeway && near.After(now) && near.Before(stop) {
				stop = near
			}
		}
	}
	if stop.Before(regular) {
		if a.nearStops++; a.nearStops >= maxNearStops {
			return stop, true
		}
	}
	if !stop.Before(a.end) {
		return a.end, true
	}
	return stop, false
}

// Lapses returns what a controller should have seen to by the time of a state, which has been read.
func (a *Agenda) Lapses(s state.State, isLast bool) (lapses []Lapse) {
	now := s.Origin.Now
	for _, place := range slices.SortedFunc(maps.Keys(a.recorded), func(a, b state.Place) int {
		return cmp.Or(a.Alias.Compare(b.Alias), cmp.Compare(a.Field, b.Field))
	}) {
		r, usual := a.recorded[place], a.goal.Baseline.renewalOf(place)
		isBehind := usual != nil && usual.At.Sub(now) < Leeway && a.seen.renewalOf(place) == nil && r.since.Equal(a.began)
		lapse := Lapse{Place: place, InBaseline: isBehind}
		switch {
		case a.goal.Noise.Ignores(s.Objects[place.Alias], place.Field):
		case r.at.After(r.since) && now.Sub(r.at) > Leeway:
			lapse.Sort, lapse.Due = Overdue, r.at.Sub(a.began)
		// Only the hourly stops tell a timer that is lost from one that is coarse.
		case isBehind && (isLast || usual.At.Sub(a.began) < day && now.Sub(usual.At) > time.Hour-Leeway):
			lapse.Sort, lapse.Due, lapse.IsFinal = Unrenewed, usual.At.Sub(a.began), isLast
		}
		if lapse.Sort != 0 && !a.dismissed[lapse] {
			lapses = append(lapses, lapse)
		}
	}
	return append(lapses, a.fallenIll(s)...)
}

// fallenIll leaves out what is meant to expire: by a time that the user wrote, or into a condition that is final.
func (a *Agenda) fallenIll(s state.State) (lapses []Lapse) {
	for place, r := range a.recorded {
		if a.seen.isInput(place.Alias) && !place.IsRecord() && r.since.Equal(a.began) && r.at.After(a.began) && r.at.Before(s.Origin.Now) {
			return nil
		}
	}
	if s.Origin.HasPassedInputTime() {
		return nil
	}
	for _, key := range a.seen.Health.unhealthyIn(s) {
		isFinal := func(c scenario.KindCondition) bool { return hasCondition(s.Objects[key], c) }
		was := a.first.Objects[key]
		if was != nil && !a.seen.Health.isUnhealthy(was) && !slices.ContainsFunc(a.spec.Compare.Final, isFinal) {
			lapses = append(lapses, Lapse{Sort: Unhealthy, Place: state.Place{Alias: key}})
		}
	}
	return lapses
}

// Restarts is the moments around two restarts in a row. What the second changes too, every restart does.
type Restarts struct{ Before, After, Again Moment }

// Review says whether a stop ends the run, and if so with which moments. They have the lapses that stand.
func (a *Agenda) Review(lapses []Lapse, r Restarts, isLast bool) (end, settled Moment, fails bool) {
	end, settled = r.Before, r.After
	if ill := a.fallenIll(r.After.State); len(lapses) > 0 && len(ill) > len(a.fallenIll(r.Before.State)) {
		// The restart has only made it notice what has expired.
		settled.Lapses = slices.Concat(ill, slices.DeleteFunc(lapses, func(l Lapse) bool { return l.Sort != Overdue }))
		return settled, settled, true
	}
	before, after, again := r.Before.State.Times(), r.After.State.Times(), r.Again.State.Times()
	isRenewed := func(place state.Place) bool { return !after[place].Equal(before[place]) }
	isStamp := func(place state.Place) bool { return !again[place].Equal(after[place]) }
	for _, l := range lapses {
		isLeft := l.Sort == Unhealthy && a.seen.Health.isUnhealthy(r.After.State.Objects[l.Alias]) || l.Sort != Unhealthy && !isRenewed(l.Place)
		isLost := l.Sort == Unhealthy || !isLeft || l.InBaseline && (l.Sort == Overdue || isLast)
		if !isLost || l.Sort == Unrenewed && isStamp(l.Place) {
			if a.dismissed[l] = true; l.Sort == Overdue && a.seen.Passage.Overdue == nil {
				a.seen.Passage.Overdue = &l
			}
			continue
		}
		if end.Lapses = append(end.Lapses, l); isLeft {
			settled.Lapses = append(settled.Lapses, l)
		}
	}
	renewsEarly := false
	for place, at := range before {
		if !isRenewed(place) || isStamp(place) || after[place].Before(at) {
			continue
		}
		renewsEarly = renewsEarly || at.After(r.Before.State.Origin.Now)
		// In a Secret that is a rotation, and elsewhere it may be a note of when it last looked.
		isRotated := place.Alias.IsCore("Secret") && !at.After(a.began) && a.recorded[place].since.Equal(a.began)
		if isLast && isRotated && len(end.Lapses) == 0 && r.Before.State.Origin.Now.Sub(a.began) >= usualPassage {
			end.Lapses = []Lapse{{Sort: Unrenewed, Place: place, IsFinal: true}}
		}
	}
	// A controller that looks once a day is in time for what expires in a month, although a restart is sooner.
	return end, settled, len(end.Lapses) > 0 || !renewsEarly && len(a.changedByOneRestart(r)) > 0
}

// Suspects reports whether a restart has changed anything that a second has to tell more about.
func (a *Agenda) Suspects(before, after state.State, isLast bool) bool {
	return len(a.failing(before, after)) > 0 || isLast && !maps.Equal(before.Times(), after.Times())
}

func (a *Agenda) failing(before, after state.State) []state.Difference {
	c := newJudged(a.spec, a.seen, a.goal).overRestart(before, after)
	return slices.DeleteFunc(slices.Clone(c.differences), func(d state.Difference) bool { return !c.ruleFor(d).fails() })
}

func (a *Agenda) changedByOneRestart(r Restarts) []state.Difference {
	always := a.goal.Noise.CompareMoments(r.Again.State, r.After.State)
	return slices.DeleteFunc(a.failing(r.Before.State, r.After.State), func(d state.Difference) bool { return hasPlace(always, d.Place) })
}
