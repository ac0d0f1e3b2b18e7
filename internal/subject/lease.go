package subject

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconverge/reconverge/internal/model/object"
)

func (p *process) Failover(ctx context.Context) error {
	leader := p.Tap.Status().Leader
	if leader == "" {
		return errors.New("no replica holds a Lease, so there is no leader to fail over from; turn on the subject's leader election")
	}
	p.Kill(leader)
	return p.supervise(ctx)
}

// succeed frees the lease of a leader that is gone, and waits until a standby, if there is one, has taken it.
func (p *process) succeed(ctx context.Context, gone *replica) error {
	if err := p.expireLeases(ctx); err != nil || len(p.running()) == 0 {
		return err
	}
	taken := func() bool { return p.Tap.Status().Leader != gone.name }
	if err := p.Idle(ctx, takeoverLimit, taken); err != nil {
		return err
	}
	p.start = startUp{at: time.Now(), requests: -1}
	return nil
}

// expireLeases releases the subject's Leases as their holder would, so that nobody waits them out.
func (p *process) expireLeases(ctx context.Context) error {
	if p.Tap.Status().Leader == "" {
		return nil
	}
	p.Cluster.Wrote(object.Key{Group: "coordination.k8s.io", Kind: "Lease"}, 0)
	if err := p.Cluster.Sync(ctx); err != nil {
		return err
	}
	for _, obj := range p.Cluster.Snapshot() {
		holder, _, _ := unstructured.NestedString(obj.Object, "spec", "holderIdentity")
		if key := object.KeyOf(obj); key.IsBookkeeping() && holder != "" {
			release := []byte(`{"spec":{"holderIdentity":"","leaseDurationSeconds":1}}`)
			if err := p.Cluster.Patch(ctx, key, types.MergePatchType, release, ""); err != nil {
				return err
			}
		}
	}
	return nil
}
