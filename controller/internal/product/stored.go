package product

import (
	"sync"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

// storedSchemes remembers what the API server made of each product's auth scheme.
//
// Kuadrant's own APIProduct CRD adds defaults to the scheme and prunes it, so
// what is stored may never equal what was sent, and comparing the two would
// write for ever. Losing this memory costs one write that changes nothing.
type storedSchemes struct {
	byProduct sync.Map
}

type roundTrip struct{ sent, stored *runtime.RawExtension }

func (s *storedSchemes) remember(product types.NamespacedName, sent, stored *runtime.RawExtension) {
	s.byProduct.Store(product, roundTrip{sent, stored})
}

func (s *storedSchemes) forget(product types.NamespacedName) { s.byProduct.Delete(product) }

// asStored returns what the server would store for scheme, as far as that is known.
func (s *storedSchemes) asStored(product types.NamespacedName, scheme *runtime.RawExtension) *runtime.RawExtension {
	value, _ := s.byProduct.Load(product)
	if last, ok := value.(roundTrip); ok && equality.Semantic.DeepEqual(last.sent, scheme) {
		return last.stored
	}
	return scheme
}
