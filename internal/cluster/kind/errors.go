package kind

import (
	"fmt"
	"regexp"
	"strings"

	"al.essio.dev/pkg/shellescape"
	kindexec "sigs.k8s.io/kind/pkg/exec"

	"github.com/reconverge/reconverge/internal/model/redact"
)

const outputLines = 15

// kind hands the caller's proxy addresses, with their passwords, to each node.
var userInfo = regexp.MustCompile(`(://|(?i:proxy)=)[^/\s]+@`)

func maskUserInfo(text string) string {
	return userInfo.ReplaceAllString(text, "${1}"+redact.Mask+"@")
}

// failure is an error whose text is fit to print.
type failure struct {
	text  string
	cause error
}

func (f failure) Error() string { return f.text }
func (f failure) Unwrap() error { return f.cause }

func commandError(command []string, err error, output string) error {
	return withOutput(fmt.Errorf("%s: %w", shellescape.QuoteCommand(command), err), output)
}

// explain adds the output of the command that failed, which kind's errors hold but do not show.
func explain(err error) error {
	if err == nil {
		return nil
	}
	var output string
	if failed := kindexec.RunErrorForError(err); failed != nil {
		output = string(failed.Output)
	}
	return withOutput(err, output)
}

func withOutput(err error, output string) error {
	text := err.Error()
	if output = strings.TrimSpace(output); output != "" {
		lines := strings.Split(output, "\n")
		text += ": " + strings.Join(lines[max(0, len(lines)-outputLines):], "\n    ")
	}
	return failure{maskUserInfo(text), err}
}
