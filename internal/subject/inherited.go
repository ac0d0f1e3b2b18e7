package subject

import (
	"os"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/model/scenario"
)

// neededToStart are the variables by which a program finds its code and reads text. An image would set them.
var neededToStart = strings.Fields(`PATH HOME LANG LC_ALL LC_CTYPE LD_LIBRARY_PATH
	GOROOT GOPATH GOMODCACHE GOCACHE JAVA_HOME CLASSPATH DOTNET_ROOT NODE_PATH GEM_HOME GEM_PATH
	PYTHONHOME PYTHONPATH VIRTUAL_ENV PYENV_VERSION`)

// inherited returns what a program gets of the caller's environment, which may hold the keys to real systems.
func (p *process) inherited(kubeconfig string) []string {
	if p.Sandbox != scenario.SandboxClosed {
		return Environment(kubeconfig)
	}
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !slices.Contains(neededToStart, name)
	})
}
