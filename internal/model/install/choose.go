package install

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/reconverge/reconverge/internal/model/scenario"
)

// subjectAnnotation marks the controller's Deployment among several.
const subjectAnnotation = "reconverge.dev/subject"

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
	return nil, candidates[1].Source.Errorf(`any of the Deployments %s could be the controller; give --container one of %s, or annotate one, and only one, with %s: "true"`,
		strings.Join(names, ", "), choices(candidates...), subjectAnnotation)
}

// Named picks the Deployment of a container that is written as NAME, DEPLOYMENT or DEPLOYMENT/NAME. With no name it is [Controller].
func Named(all []*Deployment, name string) (*Deployment, error) {
	if name == "" || len(all) == 0 {
		return Controller(all)
	}
	deployment, container, both := strings.Cut(name, "/")
	for _, fits := range []func(*Deployment) bool{
		func(d *Deployment) bool {
			_, has := d.containerNamed(container)
			return d.Name == deployment && (has || !both)
		},
		func(d *Deployment) bool { _, has := d.containerNamed(name); return has },
	} {
		switch found := slices.DeleteFunc(slices.Clone(all), func(d *Deployment) bool { return !fits(d) }); {
		case len(found) == 1:
			return found[0], nil
		case len(found) > 1:
			return nil, found[1].Source.Errorf("the container %q could be any of %s", name, choices(found...))
		}
	}
	return nil, all[0].Source.Errorf("the install has no container %q; it has %s", name, choices(all...))
}

// choose returns the container that a name stands for.
func choose(all []*Deployment, name string) (*Deployment, corev1.Container, error) {
	d, err := Named(all, name)
	if err != nil {
		return nil, corev1.Container{}, err
	}
	container, found := d.containerNamed(name[strings.LastIndex(name, "/")+1:])
	if !found {
		container, found = d.markedContainer()
	}
	switch {
	case len(d.containers()) == 0:
		err = d.Source.Errorf("%s has no container", d)
	case !found:
		err = d.Source.Errorf("any container of %s could be the controller; give --container one of %s", d, choices(d))
	}
	return d, container, err
}

// chooseController leaves the Deployments of further controllers out of a choice that nobody has made.
func chooseController(all []*Deployment, spec scenario.Spec) (*Deployment, corev1.Container, error) {
	free := slices.Clone(all)
	for _, program := range spec.Controllers {
		if program.Container == "" || spec.Subject.Container != "" {
			continue
		}
		taken, err := Named(all, program.Container)
		if err != nil {
			return nil, corev1.Container{}, blame(program, err)
		}
		if free = slices.DeleteFunc(free, func(d *Deployment) bool { return d == taken }); len(free) == 0 {
			return nil, corev1.Container{}, program.Source.Errorf("further controllers have every Deployment; give --container one of %s for the one under test", choices(all...))
		}
	}
	return choose(free, spec.Subject.Container)
}

func blame(program scenario.Program, err error) error {
	return program.Source.Errorf("controller %q: %w", program.Name, err)
}

func choices(deployments ...*Deployment) string {
	var names []string
	for _, d := range deployments {
		for _, container := range d.containers() {
			names = append(names, d.Name+"/"+container.Name)
		}
	}
	return strings.Join(names, ", ")
}
