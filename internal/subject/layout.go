package subject

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/reconverge/reconverge/internal/model/install"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/webhook"
	"github.com/reconverge/reconverge/internal/proc"
	"github.com/reconverge/reconverge/internal/subject/gobuild"
)

// layout says where a replica's files are.
type layout struct {
	home, tmp, kubeconfig, certDir string
	// mounts gives what is on disk for each of the container's mount paths.
	mounts map[string]string
}

// layOut makes a replica's files afresh, as a new Pod would find them.
func (p *process) layOut(r *replica) (at layout, launch install.Launch, err error) {
	at.home = filepath.Join(p.dir, r.name)
	at.tmp, at.kubeconfig = filepath.Join(at.home, "tmp"), filepath.Join(at.home, "kubeconfig")
	// controller-runtime looks for its certificate here.
	at.certDir = filepath.Join(at.tmp, strings.TrimPrefix(webhook.DefaultCertDir, "/tmp"))
	kubeconfig, err := p.Tap.KubeconfigIn(r.name, p.namespace())
	if err = errors.Join(err, os.RemoveAll(at.home)); err != nil {
		return at, launch, err
	}
	r.volumes = volumes{dir: filepath.Join(at.home, "volumes")}
	if launch, err = p.launchOf(r); err != nil {
		return at, launch, err
	}
	if at.mounts, err = r.volumes.mounts(launch); err != nil {
		return at, launch, err
	}
	err = writeFiles(at.home, map[string][]byte{"kubeconfig": kubeconfig})
	return at, launch, errors.Join(err, p.layCertificate(at))
}

// layCertificate makes the default folder under TMPDIR the one that the container has under /tmp, or else gives it our certificate.
func (p *process) layCertificate(at layout) error {
	if source, mounted := at.mounts[webhook.DefaultCertDir]; mounted {
		return errors.Join(os.MkdirAll(filepath.Dir(at.certDir), 0o700), os.Symlink(source, at.certDir))
	}
	return writeFiles(at.certDir, map[string][]byte{"tls.crt": p.WebhookKeys.Certificate, "tls.key": p.WebhookKeys.Key, "ca.crt": p.WebhookKeys.Authority})
}

func writeFiles(dir string, files map[string][]byte) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// spec says how to start a replica. Of two variables with one name the user's counts, then ours, then the container's.
func (p *process) spec(r *replica, at layout, launch install.Launch) (_ proc.Spec, err error) {
	if p.Pod != nil && !p.IsSandboxed() {
		if launch, err = p.withoutSandbox(launch, at.mounts); err != nil {
			return proc.Spec{}, err
		}
	}
	values := map[string]string{"kubeconfig": at.kubeconfig, "webhookCertDir": at.certDir}
	if p.WebhookPort != 0 && r == p.replicas[0] {
		values["webhookPort"] = strconv.Itoa(p.ownWebhookPort())
	}
	env := slices.Concat(p.inherited(at.kubeconfig), launch.Env,
		[]string{"KUBECONFIG=" + at.kubeconfig, "TMPDIR=" + at.tmp}, p.coverEnv())
	for name, url := range p.Externals {
		values["external:"+name] = url
		env = append(env, "RECONVERGE_EXTERNAL_"+strings.ToUpper(strings.ReplaceAll(name, "-", "_"))+"="+url)
	}
	expanded, err := expand(slices.Concat(p.args(), p.command.Env), values)
	if err != nil {
		return proc.Spec{}, err
	}
	split := len(p.command.Args)
	if split > 0 {
		if expanded[0], err = gobuild.Program(context.Background(), expanded[0]); err != nil {
			return proc.Spec{}, scenario.Source{}.Errorf("%w", err)
		}
	}
	return proc.Spec{Command: slices.Concat(expanded[:split], launch.Args), Env: append(env, expanded[split:]...)}, nil
}

func (p *process) coverEnv() []string {
	if p.command.CoverDir == "" || p.IsPrevious {
		return nil
	}
	return []string{"GOCOVERDIR=" + p.command.CoverDir}
}
