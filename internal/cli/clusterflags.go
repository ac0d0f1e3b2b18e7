package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/reconverge/reconverge/internal/input/project"
)

const (
	onEnvtest = "envtest"
	onKind    = "kind"

	keepOnFailure = "failure"
	keepAlways    = "always"
)

// clusterFlags say where the runs take place, and what is deployed there.
type clusterFlags struct {
	kind, name, nodeImage, keep string
	kubeconfig, context         string
	deploy, images              []string
	version                     kubernetesVersion
}

// kubernetesVersion is the value of --kubernetes-version.
type kubernetesVersion string

func (v *kubernetesVersion) register(cmd *cobra.Command) {
	cmd.Flags().Var(v, "kubernetes-version", "run the API server of `VERSION`, such as 1.33, and install it if need be (default 1.34)")
}

func (v *kubernetesVersion) Set(text string) error {
	version, err := project.ParseKubernetesVersion(text)
	*v = kubernetesVersion(version)
	return err
}

func (v *kubernetesVersion) String() string { return string(*v) }
func (v *kubernetesVersion) Type() string   { return "version" }

func (c *clusterFlags) register(cmd *cobra.Command) {
	set := cmd.Flags()
	c.version.register(cmd)
	set.StringVar(&c.kind, "cluster", onEnvtest, "run on `TYPE`: envtest, which is bare API servers, or kind")
	set.StringVar(&c.name, "cluster-name", "", "reuse the kind cluster `NAME`, or create it if there is none")
	set.StringVar(&c.nodeImage, "node-image", "", "create the kind cluster from `IMAGE` (default kind's own)")
	set.StringVar(&c.keep, "keep", "", "keep the kind cluster; `WHEN` is failure or always")
	set.Lookup("keep").NoOptDefVal = keepOnFailure
	set.StringVar(&c.kubeconfig, "kubeconfig", "", "run on a cluster of your own, from `FILE`; needs --context")
	set.StringVar(&c.context, "context", "", "use the context `NAME` of --kubeconfig")
	set.StringArrayVar(&c.deploy, "deploy", nil, "deploy the controller from the manifests, kustomization or Helm chart at `PATH`, in place of COMMAND; repeatable")
	set.StringArrayVar(&c.images, "image", nil, "load `IMAGE`, a name or an archive, into the kind cluster; repeatable")
	_ = cmd.RegisterFlagCompletionFunc("cluster", cobra.FixedCompletions([]string{onEnvtest, onKind}, cobra.ShellCompDirectiveNoFileComp))
}

func (c *clusterFlags) validate(cmd *cobra.Command) error {
	set := cmd.Flags()
	// An empty value is most often an unset variable, and must not lead to another cluster.
	for _, name := range []string{"cluster-name", "node-image", "kubeconfig", "context"} {
		if value, _ := set.GetString(name); set.Changed(name) && value == "" {
			return fmt.Errorf("--%s is empty", name)
		}
	}
	own, command := splitArgs(cmd, set.Args())
	switch {
	case c.keep == keepOnFailure && (slices.Contains(own, keepAlways) || slices.Contains(own, keepOnFailure)):
		return errors.New("--keep takes its value after an equals sign, as in --keep=always")
	case slices.Contains(c.deploy, "") || slices.Contains(c.images, ""):
		return errors.New("--deploy or --image is empty")
	case c.kind != onEnvtest && c.kind != onKind:
		return fmt.Errorf("--cluster takes envtest or kind, not %q; name any other with --kubeconfig and --context", c.kind)
	case set.Changed("keep") && c.keep != keepOnFailure && c.keep != keepAlways:
		return fmt.Errorf("--keep takes failure or always, not %q", c.keep)
	case set.Changed("kubeconfig") != set.Changed("context"):
		return errors.New("--kubeconfig and --context go together: no cluster is used unless both name it")
	case set.Changed("kubeconfig") && set.Changed("cluster"):
		return errors.New("give either --cluster, or --kubeconfig and --context")
	case c.version != "" && c.full():
		return errors.New("--kubernetes-version chooses a bare API server; --node-image chooses the version of a kind cluster")
	case len(c.deploy) > 0 && !c.full():
		return errors.New("--deploy needs a cluster with nodes: add --cluster kind, or --kubeconfig and --context")
	case len(c.deploy) > 0 && len(command) > 0:
		return errors.New("give either --deploy or a command after --")
	case len(c.deploy) > 0 && set.Changed("env"):
		return errors.New("--env is for COMMAND: with --deploy, set the environment in the manifests")
	}
	for _, name := range []string{"cluster-name", "node-image", "keep", "image"} {
		if set.Changed(name) && c.kind != onKind {
			return fmt.Errorf("--%s needs --cluster kind", name)
		}
	}
	return nil
}

// full says that there is one cluster, with nodes.
func (c *clusterFlags) full() bool { return c.kind == onKind || c.kubeconfig != "" }

// replayFlags lead a replay to the same kind of cluster and the same deployment.
func (c *clusterFlags) replayFlags() (args []string) {
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				args = append(args, flag, value)
			}
		}
	}
	if c.kind == onKind {
		add("--cluster", onKind)
	}
	add("--cluster-name", c.name)
	add("--node-image", c.nodeImage)
	add("--kubeconfig", c.kubeconfig)
	add("--context", c.context)
	add("--image", c.images...)
	add("--deploy", c.deploy...)
	return args
}
