package mirror

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconverge/reconverge/internal/cluster/catalog"
	"github.com/reconverge/reconverge/internal/model/object"
)

// Tenancy says who else is at work in a cluster: its own nodes and controllers if it is Full, and other people if it is Borrowed.
type Tenancy struct{ Full, Borrowed bool }

func (t Tenancy) IsBare() bool { return !t.Full && !t.Borrowed }

// role is what an object is to the run.
type role int

const (
	theirs     role = iota // The cluster's or other people's: not shown, not touched.
	byproduct              // Made by the cluster for an object of the run: not shown, removed.
	scaffold               // Installed, or owned by what was: not shown, removed.
	made                   // Made by the run: shown, removed.
	restorable             // There from the start: shown while it differs, restored.
)

func (r role) isShown() bool   { return r >= made }
func (r role) isRemoved() bool { return r != theirs && r != restorable }

// ledger says whose each object is. The mirror's mu guards it.
type ledger struct {
	site   Tenancy
	opened bool // The inventory is taken.
	// roles outlives the objects, since a dependent may show up after its owner has gone.
	roles   map[types.UID]role
	planned map[object.Key]bool // What Install is about to create.

	// The rest stays empty on a bare server.
	origins   map[types.UID]*origin
	unclaimed map[types.UID]object.Key // Came during this run, and may yet prove to be the run's.
	lent      []types.UID              // The cluster's own, but written to by a step of this run.
	system    map[string]bool          // The namespaces in which the cluster runs its own software.
	// showsWorkloads makes the Pods, claims and the like of this run its own.
	showsWorkloads bool
	evidence
}

func newLedger(site Tenancy) ledger {
	return ledger{
		site: site, roles: map[types.UID]role{}, planned: map[object.Key]bool{},
		origins: map[types.UID]*origin{}, unclaimed: map[types.UID]object.Key{},
		system:   map[string]bool{"kube-system": true, "kube-public": true, "kube-node-lease": true},
		evidence: evidence{residents: map[string]bool{}, partners: map[string]bool{}, revisions: map[uint64]bool{}},
	}
}

func (l *ledger) roleOf(uid types.UID) role {
	r, known := l.roles[uid]
	if !known && (l.site.IsBare() || !l.opened) {
		return made
	}
	return r
}

// enter notes a version of an object that still has its managed fields. It
// reports whether that may shed new light on the unclaimed. The caller holds mu.
func (m *Mirror) enter(key object.Key, obj *unstructured.Unstructured) (news bool) {
	l, uid := &m.ledger, obj.GetUID()
	if l.site.IsBare() {
		if len(l.planned) == 0 {
			return false
		}
		if _, known := l.roles[uid]; !known && m.byKind[key.GroupKind()][key] == nil && (l.planned[key] || l.ownersRole(object.OwnerUIDs(obj)) == scaffold) {
			l.roles[uid] = scaffold
		}
		return false
	}
	from := l.origins[uid]
	if from == nil {
		from = originOf(obj)
		from.duringCommand = time.Now().Before(l.commandUntil)
		l.origins[uid] = from
		if _, claimed := l.roles[uid]; l.opened && !claimed {
			if r := m.roleFor(key, obj); r != theirs {
				l.roles[uid] = r
			} else {
				l.unclaimed[uid] = key
			}
		}
		news = l.roles[uid].isRemoved()
	}
	from.noteFinalizers(obj, time.Now().Before(l.commandUntil))
	return l.noteManagers(key, obj) || news
}

// roleFor gives a role to an object that came after the inventory, and that nobody has claimed.
func (m *Mirror) roleFor(key object.Key, obj *unstructured.Unstructured) role {
	l := &m.ledger
	if m.inventory[key] != nil {
		return l.roleForOld(key, obj)
	}
	from := l.origins[obj.GetUID()]
	owners := l.ownersRole(from.owners)
	home := object.Key{Kind: catalog.NamespaceKind.Kind, Name: key.Namespace}
	namespace := m.byKind[catalog.NamespaceKind][home]
	inRun := owners != theirs || namespace != nil && l.roles[namespace.GetUID()].isRemoved()
	switch {
	case owners == scaffold:
		return scaffold
	case l.showsWorkloads && key.NeedsNode() && !l.planned[key] && (inRun || !l.site.Borrowed && key.Namespace != "" && !l.system[key.Namespace]):
		return made
	case l.site.Full && !l.planned[key] && (from.byComponents || isClustersOwn(key, obj)) || isServersOwn(key, obj):
		if inRun {
			return byproduct
		}
		return theirs
	case !inRun && (l.site.Borrowed || l.system[key.Namespace]) && !m.isDeployedSubjects(obj):
		return theirs
	case l.planned[key]:
		return scaffold
	}
	return made
}

// roleForOld gives a role to an object of the inventory of a full cluster.
func (l *ledger) roleForOld(key object.Key, obj *unstructured.Unstructured) role {
	if l.system[key.Namespace] || isClustersOwn(key, obj) || object.IsTerminating(obj) || len(obj.GetOwnerReferences()) > 0 {
		return theirs
	}
	return restorable
}

// ownersRole is theirs unless there are owners, and the run is to remove them all.
func (l *ledger) ownersRole(owners []types.UID) role {
	if len(owners) == 0 || slices.ContainsFunc(owners, func(uid types.UID) bool { return !l.roles[uid].isRemoved() }) {
		return theirs
	}
	if slices.ContainsFunc(owners, func(uid types.UID) bool { return l.roles[uid] != scaffold }) {
		return made
	}
	return scaffold
}

// openLedger sorts the inventory of a cluster that is not bare. The caller holds mu.
func (m *Mirror) openLedger() {
	l := &m.ledger
	if l.site.Borrowed {
		clear(m.inventory) // Nothing of it is ever compared or restored.
		return
	}
	for key, obj := range m.inventory {
		if RunsSoftware(key) && key.Namespace != "default" {
			l.system[key.Namespace] = true
		}
		if key.GroupKind() == catalog.NamespaceKind && object.IsTerminating(obj) {
			l.system[key.Name] = true
		}
	}
	for key, obj := range m.inventory {
		if r := l.roleForOld(key, obj); r != theirs {
			l.roles[obj.GetUID()] = r
		} else if key.GroupKind() != catalog.CRDKind {
			delete(m.inventory, key)
		}
	}
}

// ShowWorkloads makes state, for this run, of what a full cluster makes of the run's workloads.
func (m *Mirror) ShowWorkloads() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.ledger.showsWorkloads = true
}

// CloseRun forgets what held only for the run that has been cleaned away.
func (m *Mirror) CloseRun() {
	m.mu.Lock()
	defer m.mu.Unlock()
	l := &m.ledger
	clear(m.deleted)
	for key, obj := range m.inventory {
		if slices.Contains(l.lent, obj.GetUID()) {
			delete(m.inventory, key)
			delete(l.roles, obj.GetUID())
			if current := m.byKind[key.GroupKind()][key]; current != nil {
				delete(l.roles, current.GetUID())
			}
		}
	}
	l.noteSuspects()
	l.lent, l.deployed, l.showsWorkloads = nil, false, false
	clear(l.planned)
	clear(l.unclaimed)
	clear(l.revisions)
}
