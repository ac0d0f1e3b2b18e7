package state

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/reconverge/reconverge/internal/model/object"
)

// Fingerprint is equal for states that differ only in times, UIDs and generated names. No other noise is excused.
type Fingerprint [sha256.Size]byte

// Fingerprint returns that of the state.
func (s State) Fingerprint() Fingerprint {
	hash, v := sha256.New(), Noise{}.view(s).entries
	for _, alias := range slices.SortedFunc(maps.Keys(v), object.Key.Compare) {
		fmt.Fprintf(hash, "%q %q\n", alias, v[alias].fields.digest())
	}
	return Fingerprint(hash.Sum(nil))
}
