// Reconverge finds the bugs that leave a Kubernetes controller stuck.
package main

import (
	"context"
	"os"

	"github.com/reconverge/reconverge/internal/cli"
	"github.com/reconverge/reconverge/internal/cluster/etcd"
	"github.com/reconverge/reconverge/internal/cluster/kind"
	"github.com/reconverge/reconverge/internal/input/chart"
	"github.com/reconverge/reconverge/internal/run/chaosmesh"
)

func main() {
	os.Exit(cli.Main(cli.Parts{
		Etcd:        etcd.Start,
		Experiments: chaosmesh.Runner{},
		Helm:        cli.Helm{Values: chart.Values, Render: chart.Render, Describe: chart.Describe},
		Kind: func(ctx context.Context, options cli.KindOptions) (cli.Kind, error) {
			return kind.New(ctx, kind.Options(options))
		},
		Engine: func(ctx context.Context) (string, error) {
			engine, err := kind.FindEngine(ctx)
			return string(engine), err
		},
	}))
}
