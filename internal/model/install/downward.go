package install

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/reconverge/reconverge/internal/model/object"
)

// The downward API tells of the simulated node.
const nodeName, nodeIP = "reconverge", "198.19.0.1"

// allocatable stands in for a limit that a container does not set.
var allocatable = corev1.ResourceList{
	corev1.ResourceCPU: resource.MustParse("2"), corev1.ResourceMemory: resource.MustParse("8Gi"), corev1.ResourceEphemeralStorage: resource.MustParse("100Gi"),
}

// downward answers as the downward API would. Its errors lack their subject.
func (l *launcher) downward(field *corev1.ObjectFieldSelector, amount *corev1.ResourceFieldSelector) (string, error) {
	switch {
	case field != nil:
		return l.field(field.FieldPath)
	case amount != nil:
		return l.amount(amount)
	}
	return "", errors.New("has a source that Reconverge does not know")
}

func (l *launcher) field(path string) (string, error) {
	template := l.Deployment.Spec.Template
	for name, entries := range map[string]map[string]string{"metadata.labels": template.Labels, "metadata.annotations": template.Annotations} {
		if key, found := strings.CutPrefix(path, name+"['"); found {
			return entries[strings.TrimSuffix(key, "']")], nil
		}
		if path == name {
			var lines []string
			for _, key := range slices.Sorted(maps.Keys(entries)) {
				lines = append(lines, key+"="+strconv.Quote(entries[key]))
			}
			return strings.Join(lines, "\n"), nil
		}
	}
	uid, ip := "00000000-0000-4000-8000-000000000000", IP(l.replica).String()
	if own := l.find(object.Key{Kind: "Pod", Namespace: l.Deployment.Namespace, Name: l.Name(l.replica)}); own != nil {
		uid = string(own.GetUID())
	}
	value, known := map[string]string{
		"metadata.name": l.Name(l.replica), "metadata.namespace": l.Deployment.Namespace, "metadata.uid": uid,
		"spec.nodeName": nodeName, "spec.serviceAccountName": l.accountName(),
		"status.podIP": ip, "status.podIPs": ip, "status.hostIP": nodeIP, "status.hostIPs": nodeIP,
	}[path]
	if !known {
		return "", fmt.Errorf("asks for %q, which the downward API does not have", path)
	}
	return value, nil
}

func (l *launcher) amount(selector *corev1.ResourceFieldSelector) (string, error) {
	container, found := l.Deployment.containerNamed(selector.ContainerName)
	if !found {
		container = l.Container
	}
	side, name, _ := strings.Cut(selector.Resource, ".")
	// A request that is not set is the limit, and a limit that is not set is all that the node has.
	lists, known := map[string][]corev1.ResourceList{
		"limits": {allocatable, container.Resources.Limits}, "requests": {container.Resources.Limits, container.Resources.Requests},
	}[side]
	if !known {
		return "", fmt.Errorf("asks for %q, which the downward API does not have", selector.Resource)
	}
	var amount resource.Quantity
	for _, list := range lists {
		if set, found := list[corev1.ResourceName(name)]; found {
			amount = set
		}
	}
	divisor := int64(1000)
	if selector.Divisor.Sign() > 0 {
		divisor = selector.Divisor.MilliValue()
	}
	return strconv.FormatInt((amount.MilliValue()+divisor-1)/divisor, 10), nil
}

// knowsOwnName reports whether the container is told its Pod's name, and so may look the Pod up.
func (p *Pod) knowsOwnName() bool {
	var fields []*corev1.ObjectFieldSelector
	for _, variable := range p.Container.Env {
		if variable.ValueFrom != nil {
			fields = append(fields, variable.ValueFrom.FieldRef)
		}
	}
	for _, volume := range p.volumes() {
		for _, projection := range projectionsOf(volume) {
			if projection.DownwardAPI != nil {
				for _, item := range projection.DownwardAPI.Items {
					fields = append(fields, item.FieldRef)
				}
			}
		}
	}
	return slices.ContainsFunc(fields, func(f *corev1.ObjectFieldSelector) bool { return f != nil && f.FieldPath == "metadata.name" })
}
