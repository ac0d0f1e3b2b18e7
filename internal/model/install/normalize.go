package install

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/client-go/kubernetes/scheme"

	"github.com/reconverge/reconverge/internal/model/scenario"
)

// Note says where a run differs from a real install.
type Note struct {
	Text string
	// Warning says that the difference may change what the controller does.
	Warning bool
}

// normalizer holds a spec whose lists are its own.
type normalizer struct {
	scenario.Spec
	// written is the install before anything was left out.
	written     scenario.Objects
	deployments []*Deployment
	notes       []Note
}

// Normalize turns an install as its project wrote it into what a run can use. CRDs and webhooks move to their own fields,
// what cannot work here is left out, and what is missing is made or refused. It changes nothing the second time.
func Normalize(spec scenario.Spec) (_ scenario.Spec, _ []Note, err error) {
	if len(spec.Install) == 0 {
		return spec, nil, checkWithoutInstall(spec)
	}
	written, err := withDeployments(spec)
	if err != nil {
		return spec, nil, err
	}
	parts := Sort(InNamespace(written, spec.CRDs, cmp.Or(spec.Namespace, BoundNamespace(written, ""))))
	n := &normalizer{Spec: WithCRDs(spec, parts.CRDs), written: parts.Rest}
	n.Install = slices.DeleteFunc(slices.Clone(parts.Rest), n.leavesOut)
	n.fillPlaceholders()
	if n.deployments, err = Deployments(n.Install); err != nil {
		return spec, nil, err
	}
	if len(n.deployments) == 0 {
		return spec, nil, scenario.Source{File: spec.Install[0].Source.File}.Errorf("the install holds no Deployment, StatefulSet, DaemonSet or ClusterServiceVersion, so it does not say how to run the controller")
	}
	n.aggregateRoles()
	pods, err := podsOf(n.Spec)
	if err != nil {
		return spec, nil, err
	}
	n.takeWebhooks(pods, parts.Webhooks)
	n.issueCertificates()
	for _, pod := range pods {
		if err := n.provideSources(pod); err != nil {
			return spec, nil, err
		}
		n.notePod(pod)
	}
	n.noteIdle(pods)
	return n.Spec, n.notes, n.checkPods()
}

// Share settles the objects that both the install and the manifests have, before [Normalize]. The manifests' version counts.
// A custom resource stays one to explore with. Anything else is the install's, and so is left alone.
func Share(spec scenario.Spec, manifests scenario.Objects) (_ scenario.Spec, rest scenario.Objects) {
	if len(spec.Install) == 0 {
		return spec, manifests
	}
	installed := byKey(spec.Install)
	for _, obj := range manifests {
		if _, both := installed[keyOf(obj)]; obj.IsCRD() || both && isNative(obj) {
			spec.Install = append(slices.Clip(spec.Install), obj)
		} else {
			rest = append(rest, obj)
		}
	}
	spec.Install = Except(spec.Install, rest)
	return spec, rest
}

func checkWithoutInstall(spec scenario.Spec) error {
	for _, program := range spec.Controllers {
		if program.Container != "" {
			return program.Source.Errorf("controller %q names a container, but there is no install; give --install", program.Name)
		}
	}
	if spec.Subject.Container != "" {
		return scenario.Source{}.Errorf("the container %q is named, but there is no install; give --install", spec.Subject.Container)
	}
	return nil
}

// checkPods finds now what would keep a container from starting.
func (n *normalizer) checkPods() error {
	pods, err := podsOf(n.Spec)
	for _, pod := range pods {
		if _, err := pod.Launch(Node{}, 0); err != nil {
			return err
		}
	}
	return err
}

func isNative(obj scenario.Object) bool { return scheme.Scheme.Recognizes(obj.GroupVersionKind()) }

// inert gives the reason why each of these kinds is left out.
var inert = map[string]string{
	"Pod": "no image is run", "Job.batch": "no image is run", "CronJob.batch": "no image is run", "ReplicaSet.apps": "no image is run",
	"StatefulSet.apps": "no image is run", "DaemonSet.apps": "no image is run", "ReplicationController": "no image is run",
	"PodDisruptionBudget.policy": "it is about Pods that are not run", "HorizontalPodAutoscaler.autoscaling": "it is about Pods that are not run",
	"APIService.apiregistration.k8s.io": "aggregated APIs are not served",
}

func (n *normalizer) leavesOut(obj scenario.Object) bool {
	key := obj.Key()
	why := inert[key.QualifiedKind()]
	if why == "" && !isNative(obj) && n.CRDs.Definition(key.GroupKind()) == nil {
		why = "the API server lacks the kind; --crds adds it"
	}
	if why != "" {
		// A hook may have been meant to prepare something.
		n.note(obj.GetAnnotations()[hookAnnotation] != "" && key.Kind == "Job", "%s is left out: %s", key, why)
	}
	return why != ""
}

func (n *normalizer) note(warning bool, format string, args ...any) {
	if note := (Note{fmt.Sprintf(format, args...), warning}); !slices.Contains(n.notes, note) {
		n.notes = append(n.notes, note)
	}
}
