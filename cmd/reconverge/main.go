// Reconverge finds the bugs that leave a Kubernetes controller stuck.
package main

import (
	"os"

	"github.com/reconverge/reconverge/internal/cli"
	"github.com/reconverge/reconverge/internal/etcd"
)

func main() {
	os.Exit(cli.Main(cli.Parts{Etcd: etcd.Start}))
}
