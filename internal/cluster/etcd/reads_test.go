package etcd

import (
	"context"
	"os"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
)

func TestEtcd(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "etcd")
}

type position struct{ committed, applied uint64 }

func (p position) CommittedIndex() uint64 { return p.committed }
func (p position) AppliedIndex() uint64   { return p.applied }

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

var _ = Describe("A read", func() {
	DescribeTable("skips raft", func(ctx SpecContext, at position, skips bool) {
		var reads localReads
		reads.member.Store(at)
		echo := func(_ context.Context, request any) (any, error) { return request, nil }
		Expect(reads.intercept(ctx, &etcdserverpb.RangeRequest{}, nil, echo)).To(HaveField("Serializable", skips))
	},
		Entry("when every write is applied", position{committed: 7, applied: 7}, true),
		Entry("never while one is being applied", position{committed: 8, applied: 7}, false),
	)

	It("shows the write that a watch has just told of", func(ctx SpecContext) {
		dir := must(os.MkdirTemp("/tmp", "etcd")) // TMPDIR may be too long for a socket.
		DeferCleanup(os.RemoveAll, dir)
		endpoint, stop, err := Start(dir)
		Expect(err).NotTo(HaveOccurred())
		defer stop()
		connection := must(grpc.NewClient(endpoint, grpc.WithTransportCredentials(insecure.NewCredentials())))
		defer connection.Close()
		store, key := etcdserverpb.NewKVClient(connection), []byte("k")
		watch := must(etcdserverpb.NewWatchClient(connection).Watch(ctx))
		create := &etcdserverpb.WatchRequest_CreateRequest{CreateRequest: &etcdserverpb.WatchCreateRequest{Key: key}}
		Expect(watch.Send(&etcdserverpb.WatchRequest{RequestUnion: create})).To(Succeed())
		Expect(watch.Recv()).To(HaveField("Created", true))

		for range 2000 {
			written := make(chan error, 1)
			go func() {
				_, err := store.Put(ctx, &etcdserverpb.PutRequest{Key: key})
				written <- err
			}()
			told := must(watch.Recv()).Events[0].Kv.ModRevision
			Expect(must(store.Range(ctx, &etcdserverpb.RangeRequest{Key: key})).Header.Revision).To(Equal(told))
			Expect(<-written).To(Succeed())
		}
	})
})
