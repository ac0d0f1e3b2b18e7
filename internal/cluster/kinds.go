package cluster

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"github.com/reconverge/reconverge/internal/model/object"
)

// ErrUnknownKind is wrapped by the error for a kind that the server lacks, or has in several groups.
var ErrUnknownKind = errors.New("unknown kind")

// The kinds that get special treatment.
var (
	serviceKind   = schema.GroupKind{Kind: "Service"}
	crdKind       = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
	namespaceKind = schema.GroupKind{Kind: "Namespace"}
	podKind       = schema.GroupKind{Kind: "Pod"}
	secretKind    = schema.GroupKind{Kind: "Secret"}
	claimKind     = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	volumeKind    = schema.GroupKind{Kind: "PersistentVolume"}

	namespaceResource = schema.GroupVersionResource{Version: "v1", Resource: "namespaces"}
	eventResource     = schema.GroupVersionResource{Version: "v1", Resource: "events"}
)

// Resource is how the server serves a kind. The version is the preferred one
// or, for a custom resource, the stored one, which needs no conversion.
type Resource struct {
	schema.GroupVersionResource
	Kind                  string
	Namespaced, HasStatus bool
}

func (r Resource) groupKind() schema.GroupKind { return schema.GroupKind{Group: r.Group, Kind: r.Kind} }

// Resolve finds a kind as users write it: Kind or Kind.group. The core group wins a tie.
func (c *Cluster) Resolve(kind string) (Resource, error) {
	var names []string
	var found Resource
	for _, r := range c.kinds.all() {
		if !(object.Key{Group: r.Group, Kind: r.Kind}).IsKind(kind) {
			continue
		}
		if r.Group == "" {
			return r.Resource, nil
		}
		found, names = r.Resource, append(names, r.groupKind().String())
	}
	switch len(names) {
	case 0:
		return Resource{}, unknownKind(kind)
	case 1:
		return found, nil
	}
	slices.Sort(names)
	return Resource{}, fmt.Errorf("%w %q: it is ambiguous, so write %s", ErrUnknownKind, kind, strings.Join(names, " or "))
}

// KindOf returns the kind of a resource, without asking the server.
func (c *Cluster) KindOf(resource schema.GroupResource) (kind string, ok bool) {
	c.kinds.mu.RLock()
	defer c.kinds.mu.RUnlock()
	kind, ok = c.kinds.byResource[resource]
	return kind, ok
}

func unknownKind(kind string) error {
	return fmt.Errorf("%w %q: the cluster has no such kind, and no CRD defines it", ErrUnknownKind, kind)
}

// kinds is what discovery gave at the start, kept up to date from the CRDs.
type kinds struct {
	mu         sync.RWMutex
	byKind     map[schema.GroupKind]served
	byResource map[schema.GroupResource]string
}

type served struct {
	Resource
	versions []string
	mirrored bool
	unlisted error // Why it is not, if it should be.
}

func newKinds() *kinds {
	return &kinds{byKind: map[schema.GroupKind]served{}, byResource: map[schema.GroupResource]string{}}
}

func (k *kinds) discover(client discovery.DiscoveryInterface) error {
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

func (k *kinds) addAll(version schema.GroupVersion, resources []metav1.APIResource) {
	for _, r := range resources {
		if strings.Contains(r.Name, "/") {
			continue
		}
		hasStatus := slices.ContainsFunc(resources, func(sub metav1.APIResource) bool { return sub.Name == r.Name+"/status" })
		resource := Resource{version.WithResource(r.Name), r.Kind, r.Namespaced, hasStatus}
		watchable := slices.Contains(r.Verbs, "list") && slices.Contains(r.Verbs, "watch")
		versions := append(k.byKind[resource.groupKind()].versions, version.Version)
		k.add(served{Resource: resource, versions: versions, mirrored: watchable && !isUnmirrored(resource.groupKind())})
	}
}

func (k *kinds) add(s served) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.byKind[s.groupKind()], k.byResource[s.GroupResource()] = s, s.Kind
}

func (k *kinds) remove(r Resource) {
	k.mu.Lock()
	defer k.mu.Unlock()
	delete(k.byKind, r.groupKind())
	delete(k.byResource, r.GroupResource())
}

func (k *kinds) get(kind schema.GroupKind) (Resource, error) {
	k.mu.RLock()
	defer k.mu.RUnlock()
	s, ok := k.byKind[kind]
	if !ok {
		return Resource{}, unknownKind(kind.String())
	}
	return s.Resource, nil
}

func (k *kinds) all() []served {
	k.mu.RLock()
	defer k.mu.RUnlock()
	all := make([]served, 0, len(k.byKind))
	for _, s := range k.byKind {
		all = append(all, s)
	}
	return all
}
