// Package install understands the manifests that a project installs: which container is the controller, what it finds
// in its Pod, and what a run puts in the cluster for it.
package install

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reconverge/reconverge/internal/model/scenario"
)

// Deployment is one Deployment of a project's manifests.
type Deployment struct {
	appsv1.Deployment
	Source scenario.Source
}

// ReadDeployment reads a manifest. One with no namespace gets default.
func ReadDeployment(obj scenario.Object) (*Deployment, error) {
	d := &Deployment{Source: obj.Source}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &d.Deployment); err != nil {
		// The converter is the quicker, and does not name the field.
		return nil, cmp.Or(decode(obj, &appsv1.Deployment{}), obj.Source.Errorf("cannot read Deployment %s: %w", obj.GetName(), err))
	}
	d.Namespace = cmp.Or(d.Namespace, metav1.NamespaceDefault)
	return d, nil
}

func (d *Deployment) String() string { return "Deployment " + d.Namespace + "/" + d.Name }

// Container returns the one that runs the program, if there is any. The others are sidecars.
func (d *Deployment) Container() (corev1.Container, bool) {
	if marked, found := d.markedContainer(); found || len(d.containers()) == 0 {
		return marked, found
	}
	return d.containers()[0], true
}

func (d *Deployment) containers() []corev1.Container { return d.Spec.Template.Spec.Containers }

// markedContainer returns kubectl's default, or the one with kubebuilder's name, or the only one.
func (d *Deployment) markedContainer() (corev1.Container, bool) {
	for _, name := range []string{d.Spec.Template.Annotations["kubectl.kubernetes.io/default-container"], "manager"} {
		if container, found := d.containerNamed(name); found {
			return container, true
		}
	}
	if len(d.containers()) == 1 {
		return d.containers()[0], true
	}
	return corev1.Container{}, false
}

func (d *Deployment) containerNamed(name string) (corev1.Container, bool) {
	if i := slices.IndexFunc(d.containers(), func(c corev1.Container) bool { return c.Name == name }); i >= 0 {
		return d.containers()[i], true
	}
	return corev1.Container{}, false
}

// Deployments reads those among the objects.
func Deployments(objects scenario.Objects) (all []*Deployment, err error) {
	for _, obj := range objects {
		if obj.Key().IsKind(deploymentKind) {
			d, err := ReadDeployment(obj)
			if err != nil {
				return nil, err
			}
			all = append(all, d)
		}
	}
	return all, nil
}
