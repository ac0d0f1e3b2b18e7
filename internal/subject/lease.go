package subject

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/proc"
)

func (p *process) Failover(ctx context.Context) error {
	leader := p.Tap.Status().Leader
	if leader == "" {
		return errors.New("no replica holds a Lease, so there is no leader to fail over from; turn on the controller's leader election")
	}
	p.Kill(leader)
	return p.supervise(ctx)
}

// succeed waits until a standby, if there is one, has taken over from a leader that is gone.
func (p *process) succeed(ctx context.Context, gone *replica) error {
	if len(p.running()) == 0 {
		return nil
	}
	taken := func() bool { return p.Tap.Status().Leader != gone.name }
	if err := p.Sleep(ctx, takeoverLimit, taken); err != nil {
		return err
	}
	p.start = startUp{at: time.Now(), requests: -1}
	return nil
}

// standbys returns the replicas beside a leader.
func (p *process) standbys() (others []*proc.Process) {
	leader := p.Tap.Status().Leader
	for _, r := range p.running() {
		if leader != "" && r.name != leader {
			others = append(others, r.child)
		}
	}
	return others
}

// releaseLeases releases the Leases of a replica that is gone, as it would itself, so that nobody waits them out.
func (p *process) releaseLeases(ctx context.Context, gone *replica) error {
	if !p.Tap.WroteLease(gone.name) {
		return nil
	}
	p.Cluster.Mirror.Wrote(object.Key{Group: "coordination.k8s.io", Kind: "Lease"}, 0)
	if err := p.Cluster.Mirror.Sync(ctx); err != nil {
		return err
	}
	for _, key := range p.Tap.LeasesHeldBy(gone.name) {
		release := []byte(`{"spec":{"holderIdentity":"","leaseDurationSeconds":1}}`)
		if err := p.Cluster.Writer.Patch(ctx, key, types.MergePatchType, release, ""); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}
