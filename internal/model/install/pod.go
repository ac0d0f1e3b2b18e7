package install

import (
	"cmp"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

// Pod is the place of one program in an install.
type Pod struct {
	Deployment *Deployment
	Container  corev1.Container
	// WebhookPort is the container's port to which WebhookServices lead, or 0 if none does.
	WebhookPort     int
	WebhookServices []object.Key
	// written are the spec's objects, for when the cluster lacks one that the container needs.
	written map[object.Key]scenario.Object
}

// PodOf returns the Pod of a container that is written as NAME, DEPLOYMENT or DEPLOYMENT/NAME, or with ""
// that of the controller under test. It is nil if the spec has no install.
func PodOf(spec scenario.Spec, container string) (*Pod, error) {
	if len(spec.Install) == 0 {
		return nil, nil
	}
	deployments, err := Deployments(spec.Install)
	if err != nil {
		return nil, err
	}
	p := &Pod{written: byKey(slices.Concat(spec.Install, spec.Given))}
	if container == "" {
		p.Deployment, p.Container, err = chooseController(deployments, spec)
		p.Container.Args = ptr.Deref(spec.Subject.Args, p.Container.Args)
	} else {
		p.Deployment, p.Container, err = choose(deployments, container)
	}
	if err != nil {
		return nil, err
	}
	p.findWebhooks(spec, deployments)
	return p, nil
}

// podsOf returns the controller's Pod, and then those of the further controllers that have one.
func podsOf(spec scenario.Spec) ([]*Pod, error) {
	controller, err := PodOf(spec, "")
	if controller == nil {
		return nil, err
	}
	pods := []*Pod{controller}
	for _, program := range spec.Controllers {
		if program.Container != "" {
			pod, err := PodOf(spec, program.Container)
			if err != nil {
				return nil, blame(program, err)
			}
			pods = append(pods, pod)
		}
	}
	return pods, nil
}

// String is DEPLOYMENT/CONTAINER.
func (p *Pod) String() string { return p.Deployment.Name + "/" + p.Container.Name }

// ServiceAccount is the Pod's, as namespace/name.
func (p *Pod) ServiceAccount() string { return p.Deployment.Namespace + "/" + p.accountName() }

func (p *Pod) accountName() string {
	spec := p.Deployment.Spec.Template.Spec
	return cmp.Or(spec.ServiceAccountName, spec.DeprecatedServiceAccount, "default")
}

// Name is that of a replica's Pod, counted from 0. It has the usual form, and is the same in every run.
func (p *Pod) Name(replica int) string { return p.replicaSetName() + "-" + strconv.Itoa(20001+replica) }

func (p *Pod) replicaSetName() string {
	const longest = 46 // A host's name has up to 63 characters.
	name := p.Deployment.Name
	return strings.TrimRight(name[:min(len(name), longest)], "-.") + "-5c7d9b8f64"
}

// IP is that of a replica's Pod. It lies above those of the simulated node and its Pods, and is reached by nothing outside the Pod.
func IP(replica int) netip.Addr { return netip.AddrFrom4([4]byte{198, 19, 0, byte(11 + replica)}) }

func (p *Pod) isOf(d *Deployment) bool {
	return d.Namespace == p.Deployment.Namespace && d.Name == p.Deployment.Name
}

// volumes returns those that the container mounts.
func (p *Pod) volumes() []corev1.Volume {
	return slices.DeleteFunc(slices.Clone(p.Deployment.Spec.Template.Spec.Volumes), func(v corev1.Volume) bool { return p.mountPath(v) == "" })
}

func (p *Pod) mountPath(volume corev1.Volume) string {
	for _, mount := range p.Container.VolumeMounts {
		if mount.Name == volume.Name {
			return mount.MountPath
		}
	}
	return ""
}
