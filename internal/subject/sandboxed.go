package subject

import (
	"cmp"
	"maps"
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/reconverge/reconverge/internal/model/install"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/webhook"
	"github.com/reconverge/reconverge/internal/proc"
	"github.com/reconverge/reconverge/internal/subject/sandbox"
)

const accountDir = "/var/run/secrets/kubernetes.io/serviceaccount"

// IsSandboxed reports whether programs get a sandbox.
func (s Setting) IsSandboxed() bool {
	return s.Sandbox == scenario.SandboxClosed || s.Sandbox == scenario.SandboxOpen
}

// namespace is the one in which the program believes that it runs.
func (p *process) namespace() string {
	if p.Pod != nil {
		return p.Pod.Deployment.Namespace
	}
	if namespace, _, found := strings.Cut(p.Options.ServiceAccount, "/"); found && p.IsSandboxed() {
		return namespace
	}
	return "default"
}

// startSandboxed starts a replica with what a Pod would find.
func (p *process) startSandboxed(r *replica, spec proc.Spec, at layout) (*proc.Process, *sandbox.Sandbox, error) {
	credentials, err := p.Tap.Credentials(r.name)
	if err != nil {
		return nil, nil, err
	}
	account := filepath.Join(at.home, "account")
	if err := writeFiles(account, map[string][]byte{"token": []byte(credentials.Token), "ca.crt": credentials.Authority, "namespace": []byte(p.namespace())}); err != nil {
		return nil, nil, err
	}
	options := sandbox.Options{
		Hostname: r.name, IP: install.IP(r.index), Dir: filepath.Join(at.home, "sandbox"),
		Mounts: withDefaults(at.mounts, map[string]string{accountDir: account, webhook.DefaultCertDir: at.certDir}),
		// The container's own arguments are about its image's files, and not about this machine's.
		Mentions: slices.Concat(p.args(), p.command.Env, p.inherited(at.kubeconfig), p.coverEnv(), []string{at.home}),
		Shared:   []string{p.Tap.Address()}, Route: p.route, Unanswered: func(string) {},
	}
	if p.Pod != nil {
		options.Hostname = p.Pod.Name(r.index)
	}
	if p.Unanswered != nil {
		options.Unanswered = p.Unanswered
	}
	for _, url := range p.Externals {
		options.Shared = append(options.Shared, strings.TrimPrefix(url, "http://"))
	}
	if p.Sandbox == scenario.SandboxClosed {
		spec.Env, options.HidesHome = slices.DeleteFunc(spec.Env, isProxySetting), true
	}
	host, port, _ := net.SplitHostPort(p.Tap.Address())
	spec.Env = append(spec.Env, "KUBERNETES_SERVICE_HOST="+host, "KUBERNETES_SERVICE_PORT="+port, "KUBERNETES_SERVICE_PORT_HTTPS="+port, "HOSTNAME="+options.Hostname)
	return sandbox.Start(spec, options)
}

// withDefaults adds the mounts whose paths no volume has a say in. The container's /tmp may hold anything.
func withDefaults(mounts, defaults map[string]string) map[string]string {
	all := maps.Clone(defaults)
	for path := range mounts {
		maps.DeleteFunc(all, func(own, _ string) bool { return path != "/tmp" && (isWithin(path, own) || path == filepath.Dir(own)) })
	}
	maps.Copy(all, mounts)
	return all
}

func isWithin(path, folder string) bool { return path == folder || strings.HasPrefix(path, folder+"/") }

// isProxySetting picks what would hide, behind a proxy that nothing reaches, the hosts that a program wants.
func isProxySetting(entry string) bool {
	name, _, _ := strings.Cut(strings.ToUpper(entry), "=")
	return name == "HTTP_PROXY" || name == "HTTPS_PROXY" || name == "ALL_PROXY"
}

// ownWebhookPort is the one on which the program itself listens.
func (p *process) ownWebhookPort() int {
	switch {
	case !p.IsSandboxed():
		return p.WebhookPort
	case p.Pod != nil:
		return cmp.Or(p.Pod.WebhookPort, webhook.DefaultPort)
	}
	return webhook.DefaultPort
}

// dialWebhooks connects to the first replica's webhook server.
func (p *process) dialWebhooks() (net.Conn, error) {
	if !p.IsSandboxed() {
		return net.Dial("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(p.WebhookPort)))
	}
	p.mu.Lock()
	box := p.replicas[0].box
	p.mu.Unlock()
	if box == nil {
		return nil, net.ErrClosed
	}
	return box.Dial(p.ownWebhookPort())
}

// publishWebhooks leads WebhookPort into the sandbox.
func (p *process) publishWebhooks() (err error) {
	if !p.IsSandboxed() || p.WebhookPort == 0 {
		return nil
	}
	if p.published, err = net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(p.WebhookPort))); err != nil {
		return err
	}
	go sandbox.Serve(p.published, func(caller net.Conn) {
		if server, err := p.dialWebhooks(); err != nil {
			sandbox.Reset(caller)
		} else {
			sandbox.Join(caller, server)
		}
	})
	return nil
}
