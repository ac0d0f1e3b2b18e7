package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/reconverge/reconverge/internal/model/result"
	"github.com/reconverge/reconverge/reports"
)

// appendStepSummary shows the report on the page of a GitHub Actions job, if this is one.
func appendStepSummary(report *result.Report, dir string) error {
	name := os.Getenv("GITHUB_STEP_SUMMARY")
	if name == "" {
		return nil
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return fmt.Errorf("cannot write to GITHUB_STEP_SUMMARY: %w", err)
	}
	_, err = file.Write(reports.Markdown(report, dir))
	return errors.Join(err, file.Close())
}
