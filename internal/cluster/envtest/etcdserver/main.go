// Command etcdserver runs a throw-away etcd in the folder that it is given,
// until it is killed. The Go API builds it when there is no other recent etcd.
package main

import (
	"log"
	"os"

	"github.com/reconverge/reconverge/internal/cluster/etcd" //nolint:depguard // This is a program.
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: etcdserver FOLDER")
	}
	if _, _, err := etcd.Start(os.Args[1]); err != nil {
		log.Fatal(err)
	}
	select {}
}
