// Package etcd runs etcd inside this process.
package etcd

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"sync"
	"time"

	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/storage/wal"
	"google.golang.org/grpc"
	"google.golang.org/grpc/keepalive"
)

const (
	startLimit = 2 * time.Minute
	window     = 4 << 20
	// connectionAge is when a client is asked to move to a new connection. Each run sets the API server's time of day back.
	// gRPC then takes a connection for dead, 40 s after its start at the earliest, and fails the writes that are under way.
	connectionAge = 30 * time.Second
)

func init() {
	// Each server reserves two segments on disk, of 64 MB by default.
	wal.SegmentSizeBytes = 8 << 20
}

// Start runs a silent, throw-away etcd with its data in dir. It listens only
// on a socket in dir, so the folder's permissions are its credentials.
func Start(dir string) (endpoint string, stop func(), err error) {
	socket := url.URL{Scheme: "unix", Path: filepath.Join(dir, "etcd")}

	cfg := embed.NewConfig()
	cfg.Dir = filepath.Join(dir, "data")
	cfg.ListenClientUrls, cfg.AdvertiseClientUrls = []url.URL{socket}, []url.URL{socket}
	cfg.ListenPeerUrls = nil
	cfg.EnableGRPCGateway = false
	cfg.UnsafeNoFsync = true
	cfg.ZapLoggerBuilder = embed.NewZapLoggerBuilder(newLogger(dir))
	// A lone member need not wait long to elect itself, nor keep a log for followers.
	cfg.TickMs, cfg.ElectionMs = 50, 250
	cfg.SnapshotCount, cfg.SnapshotCatchUpEntries = 1000, 100
	cfg.MaxSnapFiles, cfg.MaxWalFiles = 1, 1
	cfg.BackendBatchInterval = 2 * time.Second
	var reads localReads
	cfg.GRPCAdditionalServerOptions = []grpc.ServerOption{
		grpc.ChainUnaryInterceptor(reads.intercept),
		grpc.KeepaliveParams(keepalive.ServerParameters{MaxConnectionAge: connectionAge}),
		// Workers keep their grown stacks, and fixed windows spare a ping for each request.
		grpc.NumStreamWorkers(4), grpc.StaticStreamWindowSize(window), grpc.StaticConnWindowSize(window),
	}

	server, err := embed.StartEtcd(cfg)
	if err != nil {
		return "", nil, fmt.Errorf("start etcd: %w", err)
	}
	select {
	case <-server.Server.ReadyNotify():
		reads.member.Store(server.Server)
		return "unix://" + socket.Path, sync.OnceFunc(server.Close), nil
	case <-server.Server.StopNotify():
		err = errors.New("etcd stopped while starting")
	case <-time.After(startLimit):
		err = fmt.Errorf("etcd was not ready after %s", startLimit)
	}
	server.Close()
	return "", nil, err
}
