package etcd

import (
	"context"
	"sync/atomic"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/grpc"
)

// progress tells how far a member has got in its log.
type progress interface {
	CommittedIndex() uint64
	AppliedIndex() uint64
}

// localReads skips a read's round through raft, which a lone member needs only while it is applying a write: etcd
// sends a write's watch event just before reads can see it. A read in between would give whoever acts on the event a
// false conflict, and the API server's own controllers, such as the one that establishes CRDs, do not try again.
type localReads struct{ member atomic.Value }

func (l *localReads) intercept(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	if read, ok := request.(*etcdserverpb.RangeRequest); ok && l.isCaughtUp() {
		read.Serializable = true
	}
	return handle(ctx, request)
}

func (l *localReads) isCaughtUp() bool {
	member, started := l.member.Load().(progress)
	return started && member.CommittedIndex() <= member.AppliedIndex()
}
