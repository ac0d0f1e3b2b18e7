// Package install finds the controller in the manifests that a project installs.
package install

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reconverge/reconverge/internal/model/scenario"
)

// subjectAnnotation marks the controller's Deployment among several.
const subjectAnnotation = "reconverge.dev/subject"

// Deployment is one Deployment of a project's manifests.
type Deployment struct {
	appsv1.Deployment
	Source scenario.Source
}

// ReadDeployment reads a manifest. One with no namespace gets default.
func ReadDeployment(obj scenario.Object) (*Deployment, error) {
	d := &Deployment{Source: obj.Source}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &d.Deployment); err != nil {
		return nil, obj.Source.Errorf("cannot read Deployment %s: %w", obj.GetName(), err)
	}
	d.Namespace = cmp.Or(d.Namespace, metav1.NamespaceDefault)
	return d, nil
}

func (d *Deployment) String() string { return "Deployment " + d.Namespace + "/" + d.Name }

// Container returns the one that runs the program, if there is any. The others are sidecars.
func (d *Deployment) Container() (corev1.Container, bool) {
	containers := d.Spec.Template.Spec.Containers
	for _, name := range []string{d.Spec.Template.Annotations["kubectl.kubernetes.io/default-container"], "manager"} {
		if i := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == name }); i >= 0 {
			return containers[i], true
		}
	}
	if len(containers) == 0 {
		return corev1.Container{}, false
	}
	return containers[0], true
}

// Controller picks the Deployment with the annotation, or else the only one, or else the one with kubebuilder's label.
func Controller(all []*Deployment) (*Deployment, error) {
	if len(all) == 0 {
		return nil, scenario.Source{}.Errorf("the controller's manifests hold no Deployment")
	}
	candidates := all
	for _, isMarked := range []func(*Deployment) bool{
		func(d *Deployment) bool { return d.Annotations[subjectAnnotation] == "true" },
		func(d *Deployment) bool { return d.Labels["control-plane"] == "controller-manager" },
	} {
		if marked := slices.DeleteFunc(slices.Clone(all), func(d *Deployment) bool { return !isMarked(d) }); len(marked) > 0 {
			candidates = marked
			break
		}
	}
	if len(candidates) == 1 {
		return candidates[0], nil
	}
	var names []string
	for _, d := range candidates {
		names = append(names, d.Namespace+"/"+d.Name)
	}
	return nil, candidates[1].Source.Errorf(`any of the Deployments %s could be the controller; annotate one, and only one, with %s: "true"`,
		strings.Join(names, ", "), subjectAnnotation)
}
