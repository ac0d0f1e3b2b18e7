package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/reconverge/reconverge/internal/campaign"
	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/internal/proc"
	"github.com/reconverge/reconverge/internal/subject"
	"github.com/reconverge/reconverge/internal/subject/gocover"
)

// counters is the folder in which a controller that was built with go build -cover leaves what it has run.
type counters string

func collectCounters(options *campaign.Options) (counters, error) {
	command, isProcess := options.Launcher.(subject.Command)
	if !isProcess {
		return "", nil
	}
	var err error
	command.CoverDir, err = proc.TempDir("cover")
	options.Launcher = command
	return counters(command.CoverDir), err
}

func (c counters) addTo(ctx context.Context, report *result.Report) {
	var err error
	if report.Code, err = gocover.Read(ctx, string(c)); err != nil {
		report.Warnings = append(report.Warnings, fmt.Sprintf("There is no coverage of the controller's code: %v.", err))
	}
	if own := os.Getenv("GOCOVERDIR"); own != "" {
		if err := gocover.Copy(string(c), own); err != nil {
			report.Warnings = append(report.Warnings, fmt.Sprintf("The counters could not be put in GOCOVERDIR: %v.", err))
		}
	}
}
