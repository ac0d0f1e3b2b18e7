// Package catalog knows the kinds that a server serves, and reads CRDs.
package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/spelling"
)

// ErrUnknownKind is wrapped by the error for a kind that the server lacks, or has in several groups.
var ErrUnknownKind = errors.New("unknown kind")

// The kinds that get special treatment.
var (
	ServiceKind   = schema.GroupKind{Kind: "Service"}
	CRDKind       = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
	NamespaceKind = schema.GroupKind{Kind: "Namespace"}
	PodKind       = schema.GroupKind{Kind: "Pod"}
	SecretKind    = schema.GroupKind{Kind: "Secret"}
	ClaimKind     = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	VolumeKind    = schema.GroupKind{Kind: "PersistentVolume"}

	NamespaceResource = schema.GroupVersionResource{Version: "v1", Resource: "namespaces"}
	EventResource     = schema.GroupVersionResource{Version: "v1", Resource: "events"}
)

// Resource is how the server serves a kind. The version is the preferred one
// or, for a custom resource, the stored one, which needs no conversion.
type Resource struct {
	schema.GroupVersionResource
	Kind                  string
	Namespaced, HasStatus bool
}

func (r Resource) GroupKind() schema.GroupKind { return schema.GroupKind{Group: r.Group, Kind: r.Kind} }

// Find finds a kind as users write it: Kind or Kind.group. The core group wins a tie.
func (k *Kinds) Find(kind string) (r Resource, ok bool) {
	if found := k.named(kind); len(found) == 1 {
		return found[0], true
	}
	return Resource{}, false
}

// Resolve is Find with an error for the user.
func (k *Kinds) Resolve(kind string) (Resource, error) {
	found := k.named(kind)
	switch len(found) {
	case 0:
		if guess := k.closest(kind); guess != "" {
			return Resource{}, fmt.Errorf("%w; did you mean %q?", unknownKind(kind), guess)
		}
		return Resource{}, unknownKind(kind)
	case 1:
		return found[0], nil
	}
	var names []string
	for _, r := range found {
		names = append(names, r.GroupKind().String())
	}
	slices.Sort(names)
	return Resource{}, fmt.Errorf("%w %q: it is ambiguous, so write %s", ErrUnknownKind, kind, strings.Join(names, " or "))
}

func (k *Kinds) named(kind string) (found []Resource) {
	for _, r := range k.All() {
		if !(object.Key{Group: r.Group, Kind: r.Kind}).IsKind(kind) {
			continue
		}
		if r.Group == "" {
			return []Resource{r.Resource}
		}
		found = append(found, r.Resource)
	}
	return found
}

// closest returns what a kind, bare or with its group, may be a slip for.
func (k *Kinds) closest(kind string) string {
	var choices []string
	for _, r := range k.All() {
		choices = append(choices, r.Kind, r.GroupKind().String())
	}
	slices.Sort(choices)
	return spelling.Closest(kind, choices...)
}

// KindOf returns the kind of a resource, without asking the server.
func (k *Kinds) KindOf(resource schema.GroupResource) (kind string, ok bool) {
	k.mu.RLock()
	defer k.mu.RUnlock()
	kind, ok = k.byResource[resource]
	return kind, ok
}

func unknownKind(kind string) error {
	return fmt.Errorf("%w %q: the cluster has no such kind, and no CRD defines it", ErrUnknownKind, kind)
}

// Kinds is what discovery gave at the start, kept up to date from the CRDs.
type Kinds struct {
	mu         sync.RWMutex
	byKind     map[schema.GroupKind]Served
	byResource map[schema.GroupResource]string
}

type Served struct {
	Resource
	Versions []string
	Mirrored bool
	unlisted error // Why it is not, if it should be.
}

func New() *Kinds {
	return &Kinds{byKind: map[schema.GroupKind]Served{}, byResource: map[schema.GroupResource]string{}}
}

func (k *Kinds) Discover(client discovery.DiscoveryInterface) error {
	groups, lists, err := client.ServerGroupsAndResources()
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) { // An add-on's API may be down.
		return err
	}
	resources := map[string][]metav1.APIResource{}
	for _, list := range lists {
		resources[list.GroupVersion] = list.APIResources
	}
	for _, group := range groups {
		// Versions come best first, and the last one added stays.
		for _, version := range slices.Backward(group.Versions) {
			k.addAll(schema.GroupVersion{Group: group.Name, Version: version.Version}, resources[version.GroupVersion])
		}
	}
	return nil
}

func (k *Kinds) addAll(version schema.GroupVersion, resources []metav1.APIResource) {
	for _, r := range resources {
		if strings.Contains(r.Name, "/") {
			continue
		}
		hasStatus := slices.ContainsFunc(resources, func(sub metav1.APIResource) bool { return sub.Name == r.Name+"/status" })
		resource := Resource{version.WithResource(r.Name), r.Kind, r.Namespaced, hasStatus}
		watchable := slices.Contains(r.Verbs, "list") && slices.Contains(r.Verbs, "watch")
		versions := append(k.byKind[resource.GroupKind()].Versions, version.Version)
		k.Add(Served{Resource: resource, Versions: versions, Mirrored: watchable && !IsUnmirrored(resource.GroupKind())})
	}
}

func (k *Kinds) Add(s Served) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.byKind[s.GroupKind()], k.byResource[s.GroupResource()] = s, s.Kind
}

func (k *Kinds) Remove(r Resource) {
	k.mu.Lock()
	defer k.mu.Unlock()
	delete(k.byKind, r.GroupKind())
	delete(k.byResource, r.GroupResource())
}

func (k *Kinds) Get(kind schema.GroupKind) (Resource, error) {
	k.mu.RLock()
	defer k.mu.RUnlock()
	s, ok := k.byKind[kind]
	if !ok {
		return Resource{}, unknownKind(kind.String())
	}
	return s.Resource, nil
}

func (k *Kinds) All() []Served {
	k.mu.RLock()
	defer k.mu.RUnlock()
	all := make([]Served, 0, len(k.byKind))
	for _, s := range k.byKind {
		all = append(all, s)
	}
	return all
}

func (k *Kinds) SetUnlisted(r Resource, why error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.byKind[r.GroupKind()] = Served{Resource: r, Versions: k.byKind[r.GroupKind()].Versions, unlisted: why}
}

func (k *Kinds) WhyUnlisted(kind schema.GroupKind) error {
	k.mu.RLock()
	defer k.mu.RUnlock()
	return k.byKind[kind].unlisted
}

func (k *Kinds) AnyForbidden() bool {
	return slices.ContainsFunc(k.All(), func(s Served) bool { return s.Namespaced && apierrors.IsForbidden(s.unlisted) })
}

// Follow finds a kind as the garbage collector's mapper does: in a served version, as it is spelled or in lower case.
func (k *Kinds) Follow(gvk schema.GroupVersionKind) (Resource, bool) {
	k.mu.RLock()
	defer k.mu.RUnlock()
	if s, ok := k.byKind[gvk.GroupKind()]; ok {
		return s.Resource, slices.Contains(s.Versions, gvk.Version)
	}
	for kind, s := range k.byKind {
		if kind.Group == gvk.Group && strings.ToLower(kind.Kind) == gvk.Kind {
			return s.Resource, slices.Contains(s.Versions, gvk.Version)
		}
	}
	return Resource{}, false
}

// Namespace returns where an object goes that names the given one.
func (r Resource) Namespace(given string) string {
	if !r.Namespaced {
		return ""
	}
	return cmp.Or(given, metav1.NamespaceDefault)
}

// IsUnmirrored picks Events, and the addresses that the server allots to Services.
func IsUnmirrored(kind schema.GroupKind) bool {
	switch kind.String() {
	case "Event", "Event.events.k8s.io", "IPAddress.networking.k8s.io":
		return true
	}
	return false
}
