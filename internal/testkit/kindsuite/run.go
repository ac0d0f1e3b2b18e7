package kindsuite

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"k8s.io/client-go/rest"

	"github.com/reconverge/reconverge/internal/campaign"
	"github.com/reconverge/reconverge/internal/cluster"
	"github.com/reconverge/reconverge/internal/cluster/kind"
	"github.com/reconverge/reconverge/internal/input/scenariofile"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/reports"
)

// NewPool returns a pool of the provider's cluster. Closing it cleans the cluster, and leaves it up.
func NewPool(provider *kind.Provider) *cluster.Pool { return cluster.NewPool(lasting{provider}, 1) }

type lasting struct{ *kind.Provider }

func (l lasting) Start(ctx context.Context) (*rest.Config, func(), error) {
	config, _, err := l.Provider.Start(ctx)
	return config, func() {}, err
}

// Outcome is a report, and the text that the command line would print for it.
type Outcome struct {
	*result.Report
	Text string
}

// Run does what reconverge run does, and writes the reports to out.
func Run(ctx context.Context, options campaign.Options, out string, files ...string) (Outcome, error) {
	scenarios, err := scenariofile.Load(files...)
	if err != nil {
		return Outcome{}, err
	}
	options.Jobs, options.Seed = 1, 1
	report, err := campaign.Run(ctx, scenarios, options)
	if report == nil {
		return Outcome{}, err
	}
	flags, flagsErr := replayFlags(options.Launcher, out)
	report.ReplayFlags = flags
	var text strings.Builder
	fmt.Fprintf(&text, "%s on %s\n", strings.Join(files, " "), report.Subject)
	reports.Print(&text, report, out)
	return Outcome{report, text.String()}, errors.Join(err, flagsErr, reports.Write(out, report))
}
