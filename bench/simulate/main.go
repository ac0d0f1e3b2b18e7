// Command simulate runs a scenario through the Go API, so that the benchmark can measure it as a process.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"runtime/pprof"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reconverge/reconverge/controller"
	"github.com/reconverge/reconverge/fixtures/specimens/apikey"
	"github.com/reconverge/reconverge/harness"
)

func main() {
	faulty := flag.Bool("faulty", false, "run the specimen that has no Secret watch")
	out := flag.String("out", "", "write reports below `DIR`")
	profile := flag.String("cpuprofile", "", "write a CPU profile to `FILE`")
	flag.Parse()

	suite := harness.Suite{Setup: controller.Setup, Scheme: runtime.NewScheme(), Seed: 1, Out: *out}
	if *faulty {
		suite.Setup = apikey.NoSecretWatch.Setup
	}
	if err := controller.AddToScheme(suite.Scheme); err != nil {
		log.Fatal(err)
	}
	if *profile != "" {
		file, err := os.Create(*profile)
		if err == nil {
			err = pprof.StartCPUProfile(file)
		}
		if err != nil {
			log.Fatal(err)
		}
	}
	t := &test{}
	suite.RunFiles(t, flag.Args()...)
	pprof.StopCPUProfile()
	harness.StopServers()
	os.Exit(t.status)
}

type test struct{ status int }

func (*test) Context() context.Context        { return context.Background() }
func (*test) Name() string                    { return "simulation" }
func (*test) Helper()                         {}
func (*test) Logf(format string, args ...any) { fmt.Printf(format, args...) }

func (t *test) Errorf(format string, args ...any) {
	t.Logf(format, args...)
	t.status = 1
}
