package campaign

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/redact"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/model/trace"
)

// stateFile returns the objects that a run ended with, before any restart that was only a test.
func (s *secrets) stateFile(seen *judge.Observation) []byte {
	// Roles are long, and seldom what went wrong.
	isRole := func(obj *unstructured.Unstructured) int { return strings.Count(obj.GetAPIVersion(), rbacv1.GroupName) }
	objects := slices.SortedFunc(slices.Values(seen.End.Snapshot), func(a, b *unstructured.Unstructured) int {
		return cmp.Or(isRole(a)-isRole(b), object.KeyOf(a).Compare(object.KeyOf(b)))
	})
	var documents [][]byte
	for _, obj := range objects {
		if key := object.KeyOf(obj); !key.IsCRD() && !key.IsBookkeeping() {
			document, _ := yaml.Marshal(s.Object(obj)) // It was decoded from JSON.
			documents = append(documents, document)
		}
	}
	return bytes.Join(documents, []byte("---\n"))
}

// keep hands over the log and the end state of a planned run, if they are wanted.
func (c *campaign) keep(e *entry, seen *judge.Observation) {
	if c.Keep == nil || !c.wants(e.Run) {
		return
	}
	var err error
	e.outcome.Files, err = c.Keep(e.ID, result.Evidence{Events: redact.Clean(&c.secrets.Masker, seen.Events), State: c.secrets.stateFile(seen)})
	if err != nil {
		c.warn(fmt.Sprintf("The logs of some runs could not be kept: %v.", err))
	}
}

// follow waits until no other run is followed, and returns the listener for this one.
func (c *campaign) follow(id string) (listen func(trace.Event), end func()) {
	c.following.Lock()
	begin := sync.OnceFunc(func() { c.Follow.Begin(id) })
	return func(event trace.Event) {
		begin()
		c.Follow.Happened(redact.Clean(&c.secrets.Masker, event))
	}, c.following.Unlock
}
