package state

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
)

const (
	clockReading = "<time>"
	// clockSlack covers rounding, and clocks that disagree a little.
	clockSlack = 2 * time.Minute
)

// instant reads a match of [object.MayBeTime].
func instant(text string) (at time.Time, isNumber bool) {
	if digits, _, _ := strings.Cut(text, "."); !strings.Contains(digits, "-") {
		seconds, _ := strconv.ParseInt(digits[:10], 10, 64)
		return time.Unix(seconds, 0), true
	}
	if at, err := time.Parse(time.RFC3339, text); err == nil {
		return at, false
	}
	// A zone that is left unread shifts every run's times alike.
	at, _ = time.Parse(time.DateTime, strings.Replace(text[:len(time.DateTime)], "T", " ", 1))
	return at, false
}

// withoutTimes replaces the timestamps that no input holds, and the numbers that the run's own clock has shown.
func (o Origin) withoutTimes(text string) string {
	// Most texts have no year, and the pattern is slow.
	if !hasDigitsInARow(text, len("2000")) || len(text) < len("1234567890") {
		return text
	}
	return object.MayBeTime.ReplaceAllStringFunc(text, func(found string) string {
		at, isNumber := instant(found)
		duringRun := at.After(o.Began.Add(-clockSlack)) && at.Before(o.Now.Add(clockSlack))
		if slices.Contains(o.InputTimes, found) || isNumber && !duringRun {
			return found
		}
		return clockReading
	})
}

func hasDigitsInARow(text string, count int) bool {
	for i, row := 0, 0; i < len(text); i++ {
		if row++; text[i] < '0' || text[i] > '9' {
			row = 0
		} else if row == count {
			return true
		}
	}
	return false
}

// followsTheClock reports whether two texts differ only in times that lie equally far from their runs' clocks.
func followsTheClock(want, got string, wantFrom, gotFrom Origin) bool {
	return differOnlyIn(object.MayBeTime, want, got, func(want, got string) bool {
		if slices.Contains(wantFrom.InputTimes, want) || slices.Contains(gotFrom.InputTimes, got) {
			return false
		}
		w, _ := instant(want)
		g, _ := instant(got)
		return w.Sub(wantFrom.Now)-clockSlack <= g.Sub(gotFrom.Began) && g.Sub(gotFrom.Now)-clockSlack <= w.Sub(wantFrom.Began)
	})
}

// differOnlyIn reports whether two texts are equal but for parts that match a pattern and are alike.
func differOnlyIn(part *regexp.Regexp, a, b string, alike func(a, b string) bool) bool {
	return slices.Equal(part.Split(a, -1), part.Split(b, -1)) &&
		slices.EqualFunc(part.FindAllString(a, -1), part.FindAllString(b, -1), func(a, b string) bool { return a == b || alike(a, b) })
}

// IsTime reports whether a value is nothing but a reading of the clock.
func (o Origin) IsTime(value string) bool { return o.withoutTimes(value) == clockReading }

// NextTime returns how far ahead the nearest time to come lies, of those that the controller has recorded on obj.
func (o Origin) NextTime(obj *unstructured.Unstructured) (ahead time.Duration, found bool) {
	for path, v := range flatten(obj, verbatim) {
		if !(Place{Field: path}).IsRecord() {
			continue
		}
		for _, text := range object.MayBeTime.FindAllString(v.raw, -1) {
			at, _ := instant(text)
			if span := at.Sub(o.Now); span > 0 && (!found || span < ahead) && !slices.Contains(o.InputTimes, text) {
				ahead, found = span, true
			}
		}
	}
	return ahead, found
}

// Times returns the latest time in each field, or part of a value, that holds one. The places have the objects' own keys.
// Those of conditions only tell when something else has changed, and the user's own are no reading of the clock.
func (s State) Times() map[Place]time.Time {
	times := map[Place]time.Time{}
	for key, obj := range s.Objects {
		e := entry{obj, flatten(obj, verbatim), verbatim}
		all := maps.Clone(e.fields)
		for path := range e.fields {
			if holdsData(key, path) {
				if parts, format := e.partsOf(path); format != "" {
					delete(all, path)
					maps.Copy(all, parts)
				}
			}
		}
		for path, v := range all {
			for _, text := range object.MayBeTime.FindAllString(v.raw, -1) {
				place := Place{key, path}
				if at, _ := instant(text); at.After(times[place]) && !place.InConditions() && !slices.Contains(s.Origin.InputTimes, text) {
					times[place] = at
				}
			}
		}
	}
	return times
}

// HasPassedInputTime reports whether a time that the user wrote has come since the run began.
func (o Origin) HasPassedInputTime() bool {
	return slices.ContainsFunc(o.InputTimes, func(text string) bool {
		at, _ := instant(text)
		return at.After(o.Began) && !at.After(o.Now)
	})
}
