package run

import (
	"context"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/reconverge/reconverge/internal/cluster/workload"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/proc"
	"github.com/reconverge/reconverge/internal/subject"
)

const (
	// execLimit is how long a command may take, in real time.
	execLimit = 5 * time.Minute
	// execPoll is how often the cluster is read while one runs.
	execPoll = 100 * time.Millisecond
)

// ending is how a command ended.
type ending struct {
	failed, overdue bool
	state, output   string
}

// runCommand runs a user's command to its end, with an administrator's access to the cluster.
func (c *commands) runCommand(ctx context.Context, command scenario.Exec, source scenario.Source) (ending, error) {
	dir, err := proc.TempDir("exec")
	if err != nil {
		return ending{}, err
	}
	defer os.RemoveAll(dir)
	kubeconfig := filepath.Join(dir, "kubeconfig")
	if err := clientcmd.WriteToFile(c.adminKubeconfig(), kubeconfig); err != nil {
		return ending{}, err
	}
	// kubectl would keep a cache for each run's server in the user's home.
	env := append(subject.Environment(kubeconfig), "KUBECACHEDIR="+filepath.Join(dir, "cache"))
	for name, value := range command.Env {
		env = append(env, name+"="+value)
	}
	endCommand := c.cluster.Writer.BeginCommand()
	child, err := proc.Start(proc.Spec{Command: command.Command, Dir: command.Dir, Env: env})
	if err != nil {
		return ending{}, source.Errorf("cannot run the command: %w", err)
	}
	defer child.Stop(0)
	if err := c.accompany(ctx, child); err != nil {
		return ending{}, err
	}
	end := ending{failed: child.ExitCode() != 0, overdue: !child.Finished(), state: child.State(), output: child.Tail()}
	return end, endCommand(ctx)
}

// accompany keeps the run going while a command runs. It may be waiting for a deletion or a workload, which only the harness completes.
func (c *commands) accompany(ctx context.Context, child *proc.Process) error {
	defer c.time.Flow()()
	// This wait keeps a simulated clock in step with the real one.
	ended := func() bool {
		c.cluster.Mirror.Wrote(object.Key{}, 0)
		select {
		case <-child.Done():
			return true
		case <-time.After(execPoll):
			return false
		}
	}
	for until := time.Now().Add(execLimit); !child.Finished() && time.Now().Before(until); {
		if err := c.wait.sleep(ctx, 3*execPoll, ended); err != nil {
			return err
		}
		if c.workloads.marksReady() && !child.Finished() && slices.ContainsFunc(c.cluster.Mirror.Snapshot(), workload.IsUnready) {
			if err := c.wait.settle(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *world) adminKubeconfig() clientcmdapi.Config {
	const name = "reconverge"
	config := w.cluster.Config()
	server := &clientcmdapi.Cluster{
		Server: config.Host, CertificateAuthority: config.CAFile, CertificateAuthorityData: config.CAData,
		TLSServerName: config.ServerName, InsecureSkipTLSVerify: config.Insecure,
	}
	if config.Proxy != nil {
		if proxy, _ := config.Proxy(&http.Request{URL: &url.URL{}}); proxy != nil {
			server.ProxyURL = proxy.String()
		}
	}
	return clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{name: server},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{name: {
			Token: config.BearerToken, TokenFile: config.BearerTokenFile, Username: config.Username, Password: config.Password,
			ClientCertificate: config.CertFile, ClientCertificateData: config.CertData, ClientKey: config.KeyFile, ClientKeyData: config.KeyData,
			Exec: config.ExecProvider, AuthProvider: config.AuthProvider,
			Impersonate: config.Impersonate.UserName, ImpersonateUID: config.Impersonate.UID,
			ImpersonateGroups: config.Impersonate.Groups, ImpersonateUserExtra: config.Impersonate.Extra,
		}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}
}
