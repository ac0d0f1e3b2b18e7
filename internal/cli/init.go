package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/reconverge/reconverge/internal/input/project"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/reports"
)

func newInit(parts Parts) *cobra.Command {
	return &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write " + project.FileName + " from the project's install manifests or Helm chart",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := append(args, ".")[0]
			reader := installReader{helm: parts.Helm}
			content, advice, err := project.Init(dir, func(path string) (scenario.Objects, error) { return reader.read([]string{path}, nil, nil) })
			if err != nil {
				return err
			}
			path := filepath.Join(dir, project.FileName)
			if err := writeNew(path, content); errors.Is(err, os.ErrExist) {
				return fmt.Errorf("%s is there already; remove it to start afresh", path)
			} else if err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s. Next:\n", reports.Printable(path))
			for _, line := range append(advice, "Run: reconverge explore") {
				fmt.Fprintln(cmd.OutOrStdout(), "  -", reports.Printable(line))
			}
			return nil
		},
	}
}

func writeNew(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}
