package judge

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/model/chaos"
	"github.com/reconverge/reconverge/internal/model/result"
)

// An ID is CLASS-TRIGGER-CCCCDDDDDD, where C is a hash of the cause and D one of the differences. Users store
// IDs, so neither the words that go into them nor what an ID covers may change.
var idPattern = regexp.MustCompile(`^(note-)?(lost-trigger|wedged|slow|hot-loop|crash|violation|forbidden|disruption)-(.+)-([0-9a-f]{4})([0-9a-f]{6})$`)

// IsID tells an ID from any other name.
func IsID(text string) bool { return idPattern.MatchString(text) }

// cause is what failures that are one bug have in common.
type cause struct {
	// names are the ways to name it, of which the ID has the first.
	names []string
	// broad says that the name is evidence enough, as a stall or a panic's place is, so that the differences may vary.
	broad bool
	// onKind confines it to triggers on this kind.
	onKind string
	// follows are the triggers whose loss implies this one's.
	follows []Trigger
	// afterRestart says that the diagnosing restart moved a stalled object on, and so may itself have led to this.
	afterRestart bool
}

// ID names the failure by its class, its trigger and its differences.
func (f *Failure) ID() string { return f.IDAs(f.Class) }

// IDAs returns the ID that the failure has if it turns out to be of another class.
func (f *Failure) IDAs(class result.Class) string {
	return fmt.Sprintf("%s-%s-%s%s", f.prefix(class), f.Trigger.slug(), f.causeHash(f.names[0]), keysHash(distinct(f.gaps, gap.key)))
}

func (f *Failure) prefix(class result.Class) string {
	if f.Note {
		return "note-" + string(class)
	}
	return string(class)
}

func (f *Failure) causeHash(name string) string {
	if f.Note {
		name += " " + f.Rule
	}
	return hash(name, 2)
}

func keysHash(keys []string) string { return hash(strings.Join(keys, "\n"), 3) }

func hash(text string, bytes int) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:bytes])
}

// Kin returns the IDs that cover the whole failure, as patterns for [result.Covers].
func (f *Failure) Kin() []string {
	patterns := f.sameCause()
	for _, trigger := range f.follows {
		patterns = append(patterns, f.prefix(result.LostTrigger)+"-"+trigger.slug()+"-??????????")
	}
	if f.afterRestart {
		for _, class := range []result.Class{result.LostTrigger, result.Slow} {
			patterns = append(patterns, f.prefix(class)+"-*-"+f.causeHash(f.names[0])+"??????")
		}
		patterns = append(patterns, f.prefix(f.Class)+"-*-????"+keysHash(distinct(f.gaps, gap.key)))
	}
	return append(patterns, f.strangers()...)
}

// strangers are the patterns that keep a watch that ends apart from a request that fails. Both may leave the same work
// undone, and no one line of code drops both.
func (f *Failure) strangers() (patterns []string) {
	apart := map[means][]chaos.Type{viaFailedRequest: {chaos.Relist, chaos.CloseWatch}, viaEndedWatch: {chaos.Error}}
	for _, other := range apart[f.Trigger.means] {
		if f.IsStuck() {
			// With * for its kind and its request, a trigger gives the words that all of its type begin with.
			words := other.Definition().Trigger(chaos.Fault{Match: chaos.Match{Kind: "*"}}, "*", "*")
			patterns = append(patterns, "!"+f.prefix(f.Class)+"-"+slugOf(words)+"-*")
		}
	}
	return patterns
}

func (f *Failure) sameCause() (patterns []string) {
	start := f.prefix(f.Class) + "-*-"
	if f.onKind != "" {
		start = f.prefix(f.Class) + "-" + slugOf(f.onKind) + "-*"
	}
	if !f.broad {
		return []string{start + f.causeHash(f.names[0]) + keysHash(distinct(f.gaps, gap.key))}
	}
	for _, name := range f.names {
		patterns = append(patterns, start+f.causeHash(name)+"??????")
	}
	return patterns
}

// Split returns the part of the failure that an ID covers, and the rest. Either may be nil.
// An ID of the class slow covers a failure that may yet turn out to be slow.
func (f *Failure) Split(id string) (covered, rest *Failure) {
	parts := idPattern.FindStringSubmatch(id)
	if parts == nil {
		return nil, f
	}
	patterns := f.Kin()
	if parts[2] == string(result.Slow) && (f.Class == result.LostTrigger || f.Class == result.Wedged) {
		id, patterns = strings.Replace(id, parts[2], string(f.Class), 1), f.sameCause()
	}
	isCovered := func(patterns []string) bool { return result.Covers(slices.Concat(patterns, f.strangers()), id) }
	// A broad cause has other differences under another trigger, but more of them under the same one are another bug.
	// Not so beside a stall, from which all else may follow.
	isStall := len(f.gaps) > 0 && f.gaps[0].stall != ""
	mayBeMore := !f.broad || parts[3] == f.Trigger.slug() && !isStall
	if mayBeMore && !isCovered(patterns[len(f.sameCause()):]) {
		if keys := f.subsetWith(parts[5]); keys != nil {
			if covered, rest = f.divide(func(g gap) bool { return slices.Contains(keys, g.key()) }); isCovered(covered.sameCause()) {
				return covered, rest
			}
		}
	}
	if isCovered(patterns) {
		return f, nil
	}
	return nil, f
}

// IsCoveredBy reports whether an ID covers the whole failure.
func (f *Failure) IsCoveredBy(id string) bool {
	_, rest := f.Split(id)
	return rest == nil
}

func (f *Failure) divide(match func(gap) bool) (matching, rest *Failure) {
	in, out := partition(f.gaps, match)
	if len(out) == 0 {
		return f, nil
	}
	return told(in, f.tell), told(out, f.tell)
}

// maxUnits bounds the search for the differences that an ID was made of.
const maxUnits = 12

// subsetWith returns the keys of some, but not all, of the failure's gaps that have a hash, or nil.
func (f *Failure) subsetWith(wanted string) []string {
	f.subsetsOnce.Do(func() {
		var units [][]gap
		for _, name := range []func(gap) string{gap.key, gap.section, func(g gap) string { return g.Object.Kind }} {
			if units = groupedBy(f.gaps, name); len(units) <= maxUnits {
				break
			}
		}
		keysOf := make([][]string, min(len(units), maxUnits))
		for i := range keysOf {
			keysOf[i] = distinct(units[i], gap.key)
		}
		f.subsets = map[string][]string{}
		for chosen := 1; chosen < 1<<len(keysOf)-1; chosen++ {
			var keys []string
			for i := range keysOf {
				if chosen>>i&1 == 1 {
					keys = append(keys, keysOf[i]...)
				}
			}
			slices.Sort(keys)
			f.subsets[keysHash(keys)] = keys
		}
	})
	return f.subsets[wanted]
}

var notInSlug = regexp.MustCompile(`[^a-z0-9]+`)

func slugOf(words string) string {
	const maxSlug = 48
	slug := notInSlug.ReplaceAllString(strings.ToLower(words), "-")
	return strings.Trim(slug[:min(len(slug), maxSlug)], "-")
}
