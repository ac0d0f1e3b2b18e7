package execute

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/reconverge/reconverge/harness/scenario"
	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/proc"
	"github.com/reconverge/reconverge/internal/subject"
)

// execLimit is how long the command of an exec step may take.
const execLimit = 5 * time.Minute

func (r *run) exec(ctx context.Context, command scenario.Exec, source scenario.Source) error {
	dir, err := proc.TempDir("exec")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	kubeconfig := filepath.Join(dir, "kubeconfig")
	if err := clientcmd.WriteToFile(r.adminKubeconfig(), kubeconfig); err != nil {
		return err
	}
	// kubectl would keep a cache for each run's server in the user's home.
	env := append(subject.Environment(kubeconfig), "KUBECACHEDIR="+filepath.Join(dir, "cache"))
	for name, value := range command.Env {
		env = append(env, name+"="+value)
	}
	began, known := r.now(), r.history.length()
	child, err := proc.Start(proc.Spec{Command: command.Command, Dir: command.Dir, Env: env})
	if err != nil {
		return source.Errorf("cannot run the command: %w", err)
	}
	defer child.Stop(0)
	ended := func() bool {
		// The command may be waiting for a deletion, which only the harness can complete.
		r.cluster.Wrote(object.Key{}, 0)
		select {
		case <-child.Done():
			return true
		case <-time.After(100 * time.Millisecond):
			return false
		}
	}
	if err := r.idle(ctx, execLimit, ended); err != nil {
		return err
	}
	if !ended() {
		return fmt.Errorf("%s: the command did not end within %s", source, execLimit)
	}
	if child.ExitCode() != 0 && !command.IgnoreFailure {
		return fmt.Errorf("%s: the command ended with %s:\n%s", source, child.State(), child.Tail())
	}
	err = r.cluster.Sync(ctx)
	r.noteCommandInputs(began, r.history.since(0)[known:])
	return err
}

// noteCommandInputs credits a command with the changes that the subject did not make. Only a tap can tell them apart.
func (r *run) noteCommandInputs(began time.Duration, records []record) {
	if r.tap == nil {
		return
	}
	written := map[object.Key]bool{}
	for _, e := range r.recorder.Events() {
		if e.At >= began && e.IsWrite() {
			written[e.Object] = true
		}
	}
	for _, rec := range records {
		input := judge.Input{At: rec.at, Step: r.step, Object: rec.Key(), Action: judge.Changed}
		switch {
		case rec.Old == nil:
			input.Action = judge.Created
		case rec.New == nil:
			input.Action = judge.Deleted
		case touchesOnlyStatus(rec.Change):
			input.Action = judge.StatusChanged
		}
		if !written[input.Object] {
			r.seen.Inputs = append(r.seen.Inputs, input)
		}
	}
}

func (r *run) adminKubeconfig() clientcmdapi.Config {
	const name = "reconverge"
	config := r.cluster.Config()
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
