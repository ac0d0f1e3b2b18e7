package deployed

import (
	"context"
	"slices"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/kubernetes"
)

// afterlife is how long a container may outlive a Pod that was deleted by force: the kubelet gives it two seconds.
const afterlife = 4 * time.Second

// leases follows the Leases that the controller's pods hold, and frees those of the dead, so that nobody waits them out.
type leases struct {
	client kubernetes.Interface
	// deadBy gives, for each pod seen so far, the time by which its container is surely dead if the Pod is not seen again.
	deadBy map[string]time.Time
	held   map[types.NamespacedName]bool
	// leader is the pod that leads, or "" while a Lease has no live holder.
	leader string
}

func newLeases(client kubernetes.Interface) leases {
	return leases{client: client, deadBy: map[string]time.Time{}, held: map[types.NamespacedName]bool{}}
}

func (l *leases) notice(pods []pod) {
	for _, p := range pods {
		l.deadBy[p.Name] = time.Now().Add(afterlife)
		if grace := p.DeletionGracePeriodSeconds; grace != nil && (*grace > 0 || !p.running()) {
			// The Pod goes only after its containers.
			l.deadBy[p.Name] = time.Time{}
		}
	}
}

// tend finds the leader.
func (l *leases) tend(ctx context.Context, pods []pod) error {
	list, err := l.client.CoordinationV1().Leases("").List(ctx, metav1.ListOptions{FieldSelector: "metadata.namespace!=" + corev1.NamespaceNodeLease})
	if err != nil {
		return err
	}
	l.notice(pods)
	leader, vacant := "", false
	for i := range list.Items {
		lease := &list.Items[i]
		name := l.holderOf(lease)
		if name == "" {
			continue
		}
		l.held[types.NamespacedName{Namespace: lease.Namespace, Name: lease.Name}] = true
		alive, dead := false, time.Now().After(l.deadBy[name])
		if i := slices.IndexFunc(pods, func(p pod) bool { return p.Name == name }); i >= 0 {
			alive, dead = fateOfHolder(lease, pods[i])
		}
		if leader, vacant = name, vacant || !alive; dead {
			// The update fails if the Lease has been renewed or taken since.
			lease.Spec.HolderIdentity, lease.Spec.LeaseDurationSeconds = new(""), new(int32(1))
			if _, err := l.client.CoordinationV1().Leases(lease.Namespace).Update(ctx, lease, metav1.UpdateOptions{}); unlessGone(err) != nil {
				return err
			}
		}
	}
	if l.leader = leader; vacant {
		l.leader = ""
	}
	return nil
}

// holderOf returns the controller's pod whose host name begins the holder's identity, or "".
func (l *leases) holderOf(lease *coordinationv1.Lease) string {
	if holder := lease.Spec.HolderIdentity; holder != nil {
		for name := range l.deadBy {
			if strings.HasPrefix(*holder, name[:min(len(name), validation.DNS1123LabelMaxLength)]) {
				return name
			}
		}
	}
	return ""
}

// fateOfHolder tells whether the pod's present container holds the Lease, or one that has ended. It may be too early to say.
// A container's times are the node's, cut to whole seconds.
func fateOfHolder(lease *coordinationv1.Lease, p pod) (alive, dead bool) {
	end, renewed, acquired := p.lastEnd(), renewal(lease), lease.Spec.AcquireTime
	if end == nil || renewed == nil || !renewed.Time.Before(end.FinishedAt.Add(time.Second)) {
		return p.running(), false
	}
	return false, !p.running() || acquired != nil && acquired.Time.Before(end.FinishedAt.Time)
}

// renewal is when the Lease was last renewed: by its holder's clock, which is the finer, or by the API server's if that one is skewed.
func renewal(lease *coordinationv1.Lease) *metav1.MicroTime {
	claimed := lease.Spec.RenewTime
	for _, entry := range lease.ManagedFields {
		if claimed == nil || entry.Time == nil || entry.FieldsV1 == nil || !strings.Contains(entry.FieldsV1.GetRawString(), `"f:renewTime"`) {
			continue
		}
		// The server's time is cut to whole seconds, and a request may take a minute to reach it.
		if ahead := claimed.Sub(entry.Time.Time); ahead > 2*time.Second || ahead < -time.Minute {
			return new(metav1.NewMicroTime(entry.Time.Time))
		}
	}
	return claimed
}

func (l *leases) remove(ctx context.Context) error {
	for key := range l.held {
		if err := unlessGone(l.client.CoordinationV1().Leases(key.Namespace).Delete(ctx, key.Name, metav1.DeleteOptions{})); err != nil {
			return err
		}
	}
	return nil
}
