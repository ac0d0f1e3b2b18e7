package install

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// need is a use of a Secret or a ConfigMap.
type need struct {
	key      object.Key
	optional bool
	// what names the volume or the variable.
	what, mountPath string
	// entries are those that it asks for by name.
	entries []string
}

// Sources returns the Secrets and ConfigMaps that the container reads.
func (p *Pod) Sources() (keys []object.Key) {
	for _, n := range p.needs() {
		keys = append(keys, n.key)
	}
	return keys
}

// LacksConfigMap reports whether the workload's container cannot start without one that is not among the objects.
func (w Workload) LacksConfigMap(objects scenario.Objects) bool {
	container, _ := w.Container()
	return slices.ContainsFunc((&Pod{Deployment: w.Deployment, Container: container}).needs(), func(n need) bool {
		isIt := func(obj scenario.Object) bool { return obj.Key().IsCore("ConfigMap") && obj.GetName() == n.key.Name }
		return n.key.IsCore("ConfigMap") && !n.optional && n.key.Name != object.RootAuthority && !slices.ContainsFunc(objects, isIt)
	})
}

func (p *Pod) needs() (all []need) {
	add := func(n need) {
		if n.key.Kind != "" {
			all = append(all, n)
		}
	}
	for _, volume := range p.volumes() {
		for _, projection := range projectionsOf(volume) {
			n, _ := p.needOfVolume(volume, projection)
			add(n)
		}
	}
	for _, from := range p.Container.EnvFrom {
		add(p.needOfEnvFrom(from))
	}
	for _, variable := range p.Container.Env {
		add(p.needOfVariable(variable))
	}
	return all
}

func (p *Pod) need(what, kind, name string, optional *bool, entries ...string) need {
	return need{key: object.Key{Kind: kind, Namespace: p.Deployment.Namespace, Name: name}, optional: ptr.Deref(optional, false), what: what, entries: entries}
}

func (p *Pod) needOfVolume(volume corev1.Volume, from corev1.VolumeProjection) (n need, items []corev1.KeyToPath) {
	switch what := "the volume " + volume.Name; {
	case from.Secret != nil:
		n, items = p.need(what, "Secret", from.Secret.Name, from.Secret.Optional), from.Secret.Items
	case from.ConfigMap != nil:
		n, items = p.need(what, "ConfigMap", from.ConfigMap.Name, from.ConfigMap.Optional), from.ConfigMap.Items
	}
	n.mountPath = p.mountPath(volume)
	for _, item := range items {
		n.entries = append(n.entries, item.Key)
	}
	return n, items
}

func (p *Pod) needOfEnvFrom(from corev1.EnvFromSource) need {
	switch {
	case from.SecretRef != nil:
		return p.need("envFrom", "Secret", from.SecretRef.Name, from.SecretRef.Optional)
	case from.ConfigMapRef != nil:
		return p.need("envFrom", "ConfigMap", from.ConfigMapRef.Name, from.ConfigMapRef.Optional)
	}
	return need{optional: true}
}

func (p *Pod) needOfVariable(variable corev1.EnvVar) need {
	switch from, what := variable.ValueFrom, "the variable "+variable.Name; {
	case from == nil:
	case from.SecretKeyRef != nil:
		return p.need(what, "Secret", from.SecretKeyRef.Name, from.SecretKeyRef.Optional, from.SecretKeyRef.Key)
	case from.ConfigMapKeyRef != nil:
		return p.need(what, "ConfigMap", from.ConfigMapKeyRef.Name, from.ConfigMapKeyRef.Optional, from.ConfigMapKeyRef.Key)
	}
	return need{}
}

// projectionsOf writes any volume with content as a projected one.
func projectionsOf(v corev1.Volume) []corev1.VolumeProjection {
	switch {
	case v.Secret != nil:
		name := corev1.LocalObjectReference{Name: v.Secret.SecretName}
		return []corev1.VolumeProjection{{Secret: &corev1.SecretProjection{LocalObjectReference: name, Items: v.Secret.Items, Optional: v.Secret.Optional}}}
	case v.ConfigMap != nil:
		return []corev1.VolumeProjection{{ConfigMap: &corev1.ConfigMapProjection{LocalObjectReference: v.ConfigMap.LocalObjectReference, Items: v.ConfigMap.Items, Optional: v.ConfigMap.Optional}}}
	case v.DownwardAPI != nil:
		return []corev1.VolumeProjection{{DownwardAPI: &corev1.DownwardAPIProjection{Items: v.DownwardAPI.Items}}}
	case v.Projected != nil:
		return v.Projected.Sources
	}
	return nil
}
