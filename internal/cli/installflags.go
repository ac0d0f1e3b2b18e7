package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/reconverge/reconverge/internal/input/scenariofile"
	"github.com/reconverge/reconverge/internal/model/scenario"
)

var sandboxes = []string{string(scenario.SandboxClosed), string(scenario.SandboxOpen), string(scenario.SandboxOff)}

// installFlags say how the project installs its controller.
type installFlags struct {
	paths, values, set            []string
	container, sandbox, namespace string
}

func (i *installFlags) register(cmd *cobra.Command) {
	set := cmd.Flags()
	set.StringArrayVar(&i.paths, "install", nil, "run the controller as the manifests, kustomization or Helm chart at `PATH` install it; repeatable")
	set.StringArrayVar(&i.values, "values", nil, "render charts with the values in `FILE`; repeatable")
	set.StringArrayVar(&i.set, "set", nil, "render charts with `KEY=VALUE`, as Helm's --set; repeatable")
	set.StringVar(&i.namespace, "namespace", "", "put the install in the namespace `NAME`, as kubectl apply -n and helm install -n do (default the one that its bindings name)")
	set.StringVar(&i.container, "container", "", "take `NAME`, DEPLOYMENT or DEPLOYMENT/NAME in the install for the controller (default the only one)")
	set.StringVar(&i.sandbox, "sandbox", "", "give the controller a Pod's files and its own network; `MODE` is closed, open or off (default closed with an install, else off)")
	set.Lookup("sandbox").NoOptDefVal = string(scenario.SandboxClosed)
	_ = cmd.RegisterFlagCompletionFunc("sandbox", cobra.FixedCompletions(sandboxes, cobra.ShellCompDirectiveNoFileComp))
}

func (i *installFlags) validate(cmd *cobra.Command) error {
	set := cmd.Flags()
	own, _ := splitArgs(cmd, set.Args())
	switch {
	case i.sandbox == string(scenario.SandboxClosed) && slices.ContainsFunc(own, func(arg string) bool { return slices.Contains(sandboxes, arg) }):
		return errors.New("--sandbox takes its value after an equals sign, as in --sandbox=open")
	case set.Changed("sandbox") && !slices.Contains(sandboxes, i.sandbox):
		return fmt.Errorf("--sandbox takes closed, open or off, not %q", i.sandbox)
	case slices.Contains(i.paths, "") || slices.Contains(i.values, "") || set.Changed("container") && i.container == "":
		return errors.New("--install, --values or --container is empty")
	case set.Changed("namespace") && !scenario.IsNamespace(i.namespace):
		return fmt.Errorf("--namespace takes a name of lower-case letters, digits and -, not %q", i.namespace)
	case set.Changed("deploy") && set.Changed("install"):
		return errors.New("give either --install, which runs COMMAND as the manifests say, or --deploy, which runs their image")
	case set.Changed("deploy") && set.Changed("sandbox"):
		return errors.New("--sandbox is for COMMAND: with --deploy, the controller runs in a real Pod")
	}
	return nil
}

// deployFlags lead a replay to the same Deployment. Each --set lacks its value, which the user must give again.
func (i *installFlags) deployFlags() (args []string) {
	for _, file := range i.values {
		args = append(args, "--values", file)
	}
	for _, key := range scenariofile.Keys(i.set...) {
		args = append(args, "--set", key)
	}
	if i.namespace != "" {
		args = append(args, "--namespace", i.namespace)
	}
	if i.container != "" {
		args = append(args, "--container", i.container)
	}
	return args
}
