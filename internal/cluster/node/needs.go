package node

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/reconverge/reconverge/internal/cluster/mirror"
	"github.com/reconverge/reconverge/internal/model/object"
)

// The kubelet's reasons for a container that lacks a volume, and for one that lacks a variable.
const (
	creating      = "ContainerCreating"
	misconfigured = "CreateContainerConfigError"
)

// need is an object, or some of its keys, that a Pod names.
type need struct {
	kind, name string
	keys       []string
	optional   *bool
}

func containersOf(pod *corev1.Pod) []corev1.Container {
	return slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers)
}

// lackOf returns why a Pod's containers cannot start, or nil.
func (n *Node) lackOf(pod *corev1.Pod) *corev1.ContainerStateWaiting {
	for _, part := range []struct {
		reason string
		needs  []need
	}{{creating, volumeNeeds(pod)}, {misconfigured, variableNeeds(pod)}} {
		for _, need := range part.needs {
			if missing := n.missing(pod.Namespace, need); missing != "" {
				return &corev1.ContainerStateWaiting{Reason: part.reason, Message: missing}
			}
		}
	}
	if obstacle := n.unboundClaim(pod); obstacle != "" {
		return &corev1.ContainerStateWaiting{Reason: creating, Message: obstacle}
	}
	return nil
}

func (n *Node) missing(namespace string, wanted need) string {
	key := coreKey(wanted.kind, namespace, wanted.name)
	if wanted.optional != nil && *wanted.optional || wanted.name == "" || mirror.IsNamespaceDefault(key) {
		return ""
	}
	obj := n.mirror.Get(key)
	if obj == nil {
		return key.String() + " is missing"
	}
	for _, name := range wanted.keys {
		if object.Field[any](obj.Object, "data", name) == nil && object.Field[any](obj.Object, "binaryData", name) == nil {
			return fmt.Sprintf("%s has no key %s", key, name)
		}
	}
	return ""
}

func volumeNeeds(pod *corev1.Pod) (needs []need) {
	add := func(kind, name string, items []corev1.KeyToPath, optional *bool) {
		wanted := need{kind: kind, name: name, optional: optional}
		for _, item := range items {
			wanted.keys = append(wanted.keys, item.Key)
		}
		needs = append(needs, wanted)
	}
	for _, volume := range pod.Spec.Volumes {
		switch {
		case !isMounted(pod, volume.Name):
		case volume.Secret != nil:
			add("Secret", volume.Secret.SecretName, volume.Secret.Items, volume.Secret.Optional)
		case volume.ConfigMap != nil:
			add("ConfigMap", volume.ConfigMap.Name, volume.ConfigMap.Items, volume.ConfigMap.Optional)
		case volume.Projected != nil:
			for _, source := range volume.Projected.Sources {
				if s := source.Secret; s != nil {
					add("Secret", s.Name, s.Items, s.Optional)
				}
				if source.ServiceAccountToken != nil {
					add("ServiceAccount", pod.Spec.ServiceAccountName, nil, nil)
				}
				if c := source.ConfigMap; c != nil {
					add("ConfigMap", c.Name, c.Items, c.Optional)
				}
			}
		}
	}
	return needs
}

// isMounted matters because the kubelet passes over a volume that no container uses.
func isMounted(pod *corev1.Pod, volume string) bool {
	return slices.ContainsFunc(containersOf(pod), func(c corev1.Container) bool {
		return slices.ContainsFunc(c.VolumeMounts, func(mount corev1.VolumeMount) bool { return mount.Name == volume })
	})
}

func variableNeeds(pod *corev1.Pod) (needs []need) {
	for _, c := range containersOf(pod) {
		for _, from := range c.EnvFrom {
			if ref := from.SecretRef; ref != nil {
				needs = append(needs, need{"Secret", ref.Name, nil, ref.Optional})
			}
			if ref := from.ConfigMapRef; ref != nil {
				needs = append(needs, need{"ConfigMap", ref.Name, nil, ref.Optional})
			}
		}
		for _, variable := range c.Env {
			if variable.ValueFrom == nil {
				continue
			}
			if ref := variable.ValueFrom.SecretKeyRef; ref != nil {
				needs = append(needs, need{"Secret", ref.Name, []string{ref.Key}, ref.Optional})
			}
			if ref := variable.ValueFrom.ConfigMapKeyRef; ref != nil {
				needs = append(needs, need{"ConfigMap", ref.Name, []string{ref.Key}, ref.Optional})
			}
		}
	}
	return needs
}

// unboundClaim says which of a Pod's claims keeps it from being scheduled, if any.
func (n *Node) unboundClaim(pod *corev1.Pod) string {
	for _, name := range claimsOf(pod) {
		key := coreKey("PersistentVolumeClaim", pod.Namespace, name)
		switch claim := n.mirror.Get(key); {
		case claim == nil:
			return key.String() + " is missing"
		case object.IsTerminating(claim):
			return key.String() + " is being deleted"
		case object.Field[string](claim.Object, "status", "phase") != string(corev1.ClaimBound):
			if class := object.Field[string](claim.Object, "spec", "storageClassName"); class != "" && n.mirror.Get(classKey(class)) == nil {
				return fmt.Sprintf("%s is not bound: StorageClass %s is missing", key, class)
			}
			return key.String() + " is not bound"
		}
	}
	return ""
}

func claimsOf(pod *corev1.Pod) (names []string) {
	for _, volume := range pod.Spec.Volumes {
		switch {
		case volume.PersistentVolumeClaim != nil:
			names = append(names, volume.PersistentVolumeClaim.ClaimName)
		case volume.Ephemeral != nil:
			names = append(names, pod.Name+"-"+volume.Name)
		}
	}
	return names
}
