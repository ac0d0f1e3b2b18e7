package discover

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/reconverge/reconverge/internal/model/install"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// Container is the one that does the work of a Deployment.
type Container struct {
	install.Workload
	corev1.Container
}

// String is DEPLOYMENT/CONTAINER.
func (c Container) String() string { return c.Deployment.Name + "/" + c.Name }

func containerOf(w install.Workload, name string) Container {
	all := w.Spec.Template.Spec.Containers
	first, _ := w.Container()
	isWorker := func(c corev1.Container) bool { return !strings.Contains(c.Name+" "+imageName(c), "proxy") }
	if at := slices.IndexFunc(all, func(c corev1.Container) bool { return c.Name == name }); at >= 0 {
		first = all[at]
	} else if at := slices.IndexFunc(all, isWorker); at >= 0 && !isWorker(first) {
		first = all[at]
	}
	return Container{w, first}
}

// Containers returns the controller's, and then those of the other Deployments. Unless it is named or marked, the controller
// is the one that may write the status of the most kinds, or else watch the most, or else is named like one.
func Containers(objects, crds scenario.Objects, named string) (all []Container, err error) {
	workloads, err := install.Workloads(objects)
	if err != nil || len(workloads) == 0 {
		return nil, err
	}
	var deployments []*install.Deployment
	for _, w := range workloads {
		deployments = append(deployments, w.Deployment)
	}
	crds = slices.Concat(crds, install.Sort(objects).CRDs)
	reach := map[*install.Deployment][]int{}
	for _, w := range workloads {
		reach[w.Deployment] = []int{
			len(allowed(w, crds, "update", "/status")) + len(allowed(w, crds, "patch", "/status")), len(allowed(w, crds, "watch", "")), min(1, len(w.Grants)),
			soundsMain(w.Name),
		}
	}
	slices.SortStableFunc(workloads, func(a, b install.Workload) int { return slices.Compare(reach[b.Deployment], reach[a.Deployment]) })
	chosen, err := install.Named(deployments, named)
	if err != nil && named == "" && !slices.Equal(reach[workloads[0].Deployment], reach[workloads[1].Deployment]) {
		chosen, err = workloads[0].Deployment, nil
	}
	for _, w := range workloads {
		if w.Deployment == chosen {
			all = slices.Insert(all, 0, containerOf(w, named[strings.LastIndex(named, "/")+1:]))
		} else {
			all = append(all, containerOf(w, ""))
		}
	}
	return all, err
}

// allowed returns the CRDs on whose kinds a workload may use a verb.
func allowed(w install.Workload, crds scenario.Objects, verb, subresource string) scenario.Objects {
	return slices.DeleteFunc(slices.Clone(crds), func(crd scenario.Object) bool {
		spec := object.Field[map[string]any](crd.Object, "spec")
		return !slices.ContainsFunc(w.Grants, func(g install.Grant) bool { return g.Allows(verb, spec, subresource) })
	})
}

// Kinds returns the CRDs that the container works on: those of the groups in which it may write a status, or else all that it may watch.
func (c Container) Kinds(crds scenario.Objects) scenario.Objects {
	watched := allowed(c.Workload, crds, "watch", "")
	if len(watched) == 0 {
		return crds // Its role may come from elsewhere.
	}
	written := slices.Concat(allowed(c.Workload, watched, "update", "/status"), allowed(c.Workload, watched, "patch", "/status"))
	return slices.DeleteFunc(watched, func(crd scenario.Object) bool {
		isOfGroup := func(other scenario.Object) bool {
			return object.Defines(other.Unstructured).Group == object.Defines(crd.Unstructured).Group
		}
		return len(written) > 0 && !slices.ContainsFunc(written, isOfGroup)
	})
}

// imageName is the last part of an image's path, without its tag.
func imageName(c corev1.Container) string {
	image, _, _ := strings.Cut(c.Image, "@")
	name, _, _ := strings.Cut(image[strings.LastIndex(image, "/")+1:], ":")
	return name
}

func ambiguous(c Container, a, b string) error {
	return fmt.Errorf("the program of the container %s could be %s or %s; end the command line with -- and one of them", c, a, b)
}
