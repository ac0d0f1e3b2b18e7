package project

import "regexp"

// The usual names of the flags that decide whether copies of a controller can run side by side.
var (
	metricsFlag     = regexp.MustCompile(`^metrics(-bind|-listen)?-addr(ess)?$`)
	probeFlag       = regexp.MustCompile(`^(healthz?|probes?|health-probe)(-bind|-listen)?-addr(ess)?$`)
	pprofFlag       = regexp.MustCompile(`^pprof(-bind|-listen)?-addr(ess)?$`)
	electionFlag    = regexp.MustCompile(`^(enable-)?leader-elect(ion)?$`)
	webhookPortFlag = regexp.MustCompile(`^webhook(-server|-bind)?-port$`)
	webhookHostFlag = regexp.MustCompile(`^webhook(-server|-bind)?-host$`)
	webhookCertFlag = regexp.MustCompile(`^(webhook(-server)?-certs?-(dir|path)|cert-dir)$`)
)

// arguments sets those of the flags that the program defines.
func (d *draft) arguments(p *program) []string {
	var arguments []string
	set := func(pattern *regexp.Regexp, value string) bool {
		f, defined := p.find(pattern)
		if defined {
			arguments = append(arguments, "--"+f.name+"="+value)
		}
		return defined
	}
	if !set(metricsFlag, "0") {
		d.advise("main defines no flag for the metrics address. If it listens on a fixed port, runs cannot overlap; add a flag and set it to 0.")
	}
	if !set(probeFlag, "127.0.0.1:{port}") && p.options["HealthProbeBindAddress"] {
		d.advise("main defines no flag for the probe address. If it listens on a fixed port, runs cannot overlap; add a flag and set it to 127.0.0.1:{port}.")
	}
	if f, _ := p.find(pprofFlag); f.preset != "" && f.preset != "0" {
		set(pprofFlag, "0")
	}
	// Outside a cluster, controller-runtime cannot tell which namespace the lease is in.
	if f, _ := p.find(electionFlag); f.preset == "true" {
		set(electionFlag, "false")
	}
	if !d.servesWebhooks {
		return arguments
	}
	set(webhookHostFlag, "127.0.0.1")
	if !set(webhookPortFlag, "{webhookPort}") {
		d.advise("main defines no flag for the webhook port, so it must be 9443 and runs cannot overlap. " +
			"To explore faster, add a flag for webhook.Options.Port and set it to {webhookPort}.")
	}
	if !set(webhookCertFlag, "{webhookCertDir}") && p.options["CertDir"] {
		d.advise("main sets CertDir but defines no flag for it. Leave it at its default, or add a flag and set it to {webhookCertDir}.")
	}
	return arguments
}

func (p *program) find(pattern *regexp.Regexp) (programFlag, bool) {
	for _, f := range p.flags {
		if pattern.MatchString(f.name) {
			return f, true
		}
	}
	return programFlag{}, false
}
