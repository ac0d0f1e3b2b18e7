package state

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// savedState is a [State] as plain data.
type savedState struct {
	Objects []*unstructured.Unstructured `json:",omitempty"`
	Origin  Origin
}

// MarshalJSON saves the state whole, with the values of its Secrets.
func (s State) MarshalJSON() ([]byte, error) {
	if s.Objects == nil {
		return []byte("null"), nil
	}
	saved := savedState{s.originals, s.Origin}
	if s.originals == nil {
		for _, key := range s.Keys() {
			saved.Objects = append(saved.Objects, s.Objects[key])
		}
	}
	return json.Marshal(saved)
}

// UnmarshalJSON undoes [State.MarshalJSON].
func (s *State) UnmarshalJSON(data []byte) error {
	var saved *savedState
	err := json.Unmarshal(data, &saved)
	if saved != nil {
		*s = Of(saved.Objects, saved.Origin)
	}
	return err
}

// savedNoise is a [Noise] as plain data.
type savedNoise struct {
	Names   []namePattern
	Keys    []savedEntry[object.Key, []keyPattern]
	Varied  []savedEntry[Place, []sample]
	Ticking []savedEntry[Place, bool]
	Ignored []scenario.Ignore
}

// savedEntry is one of a map whose keys are no strings.
type savedEntry[K comparable, V any] struct {
	Key   K
	Value V
}

func entriesOf[K comparable, V any](all map[K]V) (entries []savedEntry[K, V]) {
	for key, value := range all {
		entries = append(entries, savedEntry[K, V]{key, value})
	}
	return entries
}

func mapOf[K comparable, V any](entries []savedEntry[K, V]) map[K]V {
	all := map[K]V{}
	for _, e := range entries {
		all[e.Key] = e.Value
	}
	return all
}

// MarshalJSON saves all that has been learnt.
func (n Noise) MarshalJSON() ([]byte, error) {
	return json.Marshal(savedNoise{n.names, entriesOf(n.keys), entriesOf(n.varied), entriesOf(n.ticking), n.ignored})
}

// UnmarshalJSON undoes [Noise.MarshalJSON].
func (n *Noise) UnmarshalJSON(data []byte) error {
	var saved savedNoise
	err := json.Unmarshal(data, &saved)
	*n = Noise{saved.Names, mapOf(saved.Keys), mapOf(saved.Varied), mapOf(saved.Ticking), saved.Ignored}
	return err
}
