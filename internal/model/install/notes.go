package install

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// notePod says what of a Pod a program has to do without.
func (n *normalizer) notePod(pod *Pod) {
	spec := pod.Deployment.Spec.Template.Spec
	if c := pod.Container; len(c.Command) == 0 && len(c.Args) > 0 && strings.HasPrefix(c.Args[0], "/") {
		n.note(true, "the first argument of the container %s is %s, a path in its image; give the program's own arguments as subject.args", pod, c.Args[0])
	}
	for _, other := range spec.InitContainers {
		n.note(true, "the init container %s of %s is not run%s", other.Name, pod.Deployment, pod.sharedWith(other))
	}
	for _, other := range spec.Containers {
		runs := func(p *Pod) bool { return p.String() == pod.Deployment.Name+"/"+other.Name }
		if all, _ := podsOf(n.Spec); !slices.ContainsFunc(all, runs) {
			n.note(true, "the sidecar %s of %s is not run%s", other.Name, pod.Deployment, pod.sharedWith(other))
		}
	}
	for _, volume := range pod.volumes() {
		if volume.EmptyDir == nil && volume.VolumeSource != (corev1.VolumeSource{}) && len(projectionsOf(volume)) == 0 {
			n.note(true, "the volume %s of %s is an empty folder: only Secrets, ConfigMaps and the downward API are mounted", volume.Name, pod.Deployment)
		}
	}
}

// sharedWith names the folders that another container may have been meant to fill.
func (p *Pod) sharedWith(other corev1.Container) string {
	var paths []string
	for _, mount := range p.Container.VolumeMounts {
		isScratch := func(v corev1.Volume) bool { return v.Name == mount.Name && v.EmptyDir != nil }
		if slices.ContainsFunc(p.volumes(), isScratch) && slices.ContainsFunc(other.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == mount.Name }) {
			paths = append(paths, mount.MountPath)
		}
	}
	if len(paths) == 0 {
		return ""
	}
	return ", so the controller finds nothing in " + strings.Join(paths, " or ")
}

func (n *normalizer) noteIdle(pods []*Pod) {
	for _, d := range n.deployments {
		if !slices.ContainsFunc(pods, func(pod *Pod) bool { return pod.isOf(d) }) {
			n.note(true, "%s is not run; to run it, name its container under controllers", d)
		}
	}
}
