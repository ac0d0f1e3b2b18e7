package mirror

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconverge/reconverge/internal/cluster/catalog"
	"github.com/reconverge/reconverge/internal/model/object"
)

// UserAgent is the harness's own, and so the name of its field manager.
const UserAgent = "reconverge"

// commandEcho is how long after a command was last known to run a new object may be its work.
const commandEcho = 2 * time.Second

// evidence is what tells whose an object or a finalizer is, where no reply to a write has proved it.
type evidence struct {
	residents    map[string]bool // The field managers in the inventory.
	partners     map[string]bool // Those that have written to a run's objects.
	revisions    map[uint64]bool // The writes of this run's steps and tapped controller.
	deployed     bool            // This run has installed something that runs, and whose writes pass no tap.
	commandUntil time.Time
	leftovers    map[types.UID]string
}

// origin is what the first version seen of an object says of its maker.
type origin struct {
	creator       string // Its field manager, if it had just one.
	byComponents  bool
	owners        []types.UID // Adopting an object later does not make it the run's.
	duringCommand bool
	finalizers    map[string]addition
}

func originOf(obj *unstructured.Unstructured) *origin {
	var managers []string
	for _, entry := range object.Items(obj.Object, "metadata", "managedFields") {
		if object.Field[string](entry, "subresource") == "" {
			managers = append(managers, object.Field[string](entry, "manager"))
		}
	}
	from := &origin{owners: object.OwnerUIDs(obj)}
	if len(managers) == 1 {
		from.creator = managers[0]
	}
	// A StatefulSet's claims have fixed names and outlive it, so they are state.
	from.byComponents = len(managers) > 0 && obj.GetKind() != catalog.ClaimKind.Kind &&
		!slices.ContainsFunc(managers, func(name string) bool { return !slices.Contains(componentManagers, name) })
	return from
}

// noteManagers reports whether it has found a new partner.
func (l *ledger) noteManagers(key object.Key, obj *unstructured.Unstructured) (found bool) {
	if l.opened && (l.roles[obj.GetUID()] != made || key.GroupKind() == catalog.PodKind) {
		return false
	}
	for _, entry := range object.Items(obj.Object, "metadata", "managedFields") {
		switch name := object.Field[string](entry, "manager"); {
		case !l.opened:
			l.residents[name] = true
		case !l.partners[name] && name != UserAgent && !strings.HasPrefix(name, "kubectl") && !slices.Contains(componentManagers, name):
			l.partners[name], found = true, true
		}
	}
	return found
}

// isDeployedSubjects reports whether an object with no owner is surely the work of a controller that no tap sees. Its
// field manager must have written to the run's objects and to nothing in the inventory, and it must name one of the run's.
func (m *Mirror) isDeployedSubjects(obj *unstructured.Unstructured) bool {
	l := &m.ledger
	from := l.origins[obj.GetUID()]
	if !l.deployed || !l.partners[from.creator] || l.residents[from.creator] || len(from.owners) > 0 {
		return false
	}
	if kind := obj.GroupVersionKind().GroupKind(); kind == catalog.NamespaceKind || kind == catalog.CRDKind {
		return false // A mistake would take all that is in it.
	}
	text, _ := json.Marshal(obj.Object)
	for _, ours := range []objects{m.visible, m.hidden} {
		for key, other := range ours {
			if !IsNamespaceDefault(key) && (hasWord(text, key.Name) || hasWord(text, string(other.GetUID()))) {
				return true
			}
		}
	}
	return false
}

// hasWord looks in the values of compact JSON for a word with no letter or digit next to it.
func hasWord(text []byte, word string) bool {
	isPart := func(b byte) bool { return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9' }
	for at := 1; word != ""; at++ {
		i := bytes.Index(text[at:], []byte(word))
		if i < 0 {
			break
		}
		at += i
		if rest := text[at+len(word):]; !isPart(text[at-1]) && len(rest) > 0 && !isPart(rest[0]) && !bytes.HasPrefix(rest, []byte(`":`)) {
			return true
		}
	}
	return false
}

// noteWrite keeps what Wrote is told as evidence.
func (m *Mirror) noteWrite(key object.Key, revision uint64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if key == (object.Key{}) {
		m.ledger.commandUntil = time.Now().Add(commandEcho)
	} else if revision != 0 {
		m.ledger.revisions[revision] = true
	}
}

// noteSuspects lists the unclaimed that may be the run's after all.
func (l *ledger) noteSuspects() {
	for uid, key := range l.unclaimed {
		from := l.origins[uid]
		if l.site.Borrowed && !from.byComponents && len(from.owners) == 0 && !IsNamespaceDefault(key) && (from.duringCommand || l.deployed && l.partners[from.creator]) {
			l.leave(uid, key.String()+" was left: a command or the controller may have created it, but so may someone else")
		}
	}
}

func (l *ledger) leave(uid types.UID, sentence string) {
	if l.leftovers == nil {
		l.leftovers = map[types.UID]string{}
	}
	l.leftovers[uid] = sentence
}

func (m *Mirror) Leave(uid types.UID, sentence string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.ledger.leave(uid, sentence)
}

// Leftovers has a sentence for each thing that the runs have left, or may have.
func (m *Mirror) Leftovers() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.ledger.noteSuspects()
	return slices.Sorted(maps.Values(m.ledger.leftovers))
}
