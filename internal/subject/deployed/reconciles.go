package deployed

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

var (
	metricsFlag = regexp.MustCompile(`--metrics-(?:bind-)?addr(?:ess)?[= ]\S*:(\d+)`)
	// longestRunning is the gauge of client-go's work queues, which controller-runtime uses too.
	longestRunning = regexp.MustCompile(`(?m)^\w*workqueue_longest_running_processor_seconds(?:\{.*\})? (\S+)`)
)

// metricsPort returns the port on which a container says that it serves metrics, or "".
func metricsPort(c corev1.Container) string {
	if match := metricsFlag.FindStringSubmatch(strings.Join(slices.Concat(c.Command, c.Args), " ")); match != nil {
		return match[1]
	}
	for _, port := range c.Ports {
		if strings.Contains(port.Name, "metrics") {
			return strconv.Itoa(int(port.ContainerPort))
		}
	}
	return ""
}

// isReconciling reports whether a reconcile is under way that waits without changing anything, as on a connection that
// a fault has cut. Only metrics over plain HTTP show that. One that has outlasted reconcileLimit is taken to hang.
func (d *deployment) isReconciling(ctx context.Context) bool {
	if d.subject.metricsPort == "" || d.guardsMetrics.Load() || !d.isExpectedToWork() {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, metricsLimit)
	defer cancel()
	for _, p := range d.pods {
		metrics, err := d.client.CoreV1().Pods(p.Namespace).ProxyGet("http", p.Name, d.subject.metricsPort, "metrics", nil).DoRaw(ctx)
		if apierrors.IsBadRequest(err) || apierrors.IsUnauthorized(err) || apierrors.IsForbidden(err) {
			d.guardsMetrics.Store(true)
		}
		for _, match := range longestRunning.FindAllSubmatch(metrics, -1) {
			seconds, _ := strconv.ParseFloat(string(match[1]), 64)
			if seconds >= slowReconcile.Seconds() && seconds < reconcileLimit.Seconds() {
				return true
			}
		}
	}
	return false
}
