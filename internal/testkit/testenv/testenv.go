// Package testenv gives this module's tests real API servers.
package testenv

import (
	"github.com/reconverge/reconverge/internal/cluster/envtest"
	"github.com/reconverge/reconverge/internal/cluster/etcd"
)

// Provider returns a new provider that falls back on the embedded etcd. The caller closes it.
func Provider() *envtest.Provider {
	return envtest.New(envtest.Options{Etcd: etcd.Start})
}
