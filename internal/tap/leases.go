package tap

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
)

// lease tells whose a Lease is. To have written it is not enough: a controller may label one that another holds.
type lease struct {
	// writers gives the client that wrote each revision.
	writers map[uint64]string
	// renewals are the revisions at which its present holder took or renewed it.
	renewals []uint64
	// isAcquired says that it has the time at which it was, as that of an election does.
	isAcquired bool
}

func isLease(key object.Key) bool { return key.IsBookkeeping() && key.Kind == "Lease" }

// WroteLease reports whether a client has ever written a Lease.
func (t *Tap) WroteLease(client string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.leaseWriters[client]
}

// WasElected reports whether a client has won a leader election.
func (t *Tap) WasElected() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, l := range t.leases {
		if l.isAcquired && len(l.writers) > 0 {
			return true
		}
	}
	return false
}

// LeasesHeldBy returns the Leases that a client took or renewed and has not lost, as far as Changed has been told.
func (t *Tap) LeasesHeldBy(client string) (held []object.Key) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for key, l := range t.leases {
		if slices.ContainsFunc(l.renewals, func(revision uint64) bool {
			writer, ok := l.writers[revision]
			return ok && writer == client
		}) {
			held = append(held, key)
		}
	}
	return held
}

func (t *Tap) noteLeaseWrite(client string, key object.Key, revision uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.activity.leader, t.leaseWriters[client] = client, true
	l := t.leaseAt(key)
	// A write that changes nothing returns the revision of the one before.
	if _, known := l.writers[revision]; !known {
		l.writers[revision] = client
	}
}

func (t *Tap) noteLeaseChange(change object.Change) {
	l := t.leaseAt(change.Key())
	l.isAcquired = l.isAcquired || specField(change.New, "acquireTime") != ""
	holder := specField(change.New, "holderIdentity")
	if holder != specField(change.Old, "holderIdentity") {
		l.renewals = nil
	}
	if holder != "" && specField(change.New, "renewTime") != specField(change.Old, "renewTime") {
		l.renewals = append(l.renewals, change.Revision)
	}
}

func (t *Tap) leaseAt(key object.Key) *lease {
	if t.leases[key] == nil {
		t.leases[key] = &lease{writers: map[uint64]string{}}
	}
	return t.leases[key]
}

func specField(obj *unstructured.Unstructured, name string) string {
	if obj == nil {
		return ""
	}
	value, _, _ := unstructured.NestedString(obj.Object, "spec", name)
	return value
}
