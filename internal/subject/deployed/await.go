package deployed

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconverge/reconverge/internal/proc"
	"github.com/reconverge/reconverge/internal/subject"
)

// errHeldUp is for pods that do not go, and for those of others: neither says that the controller does not come back.
var errHeldUp = errors.New("is held up")

// awaitStart waits until the controller's pods are ready and, if it elects a leader, one leads. That time is not its deadline's.
func (d *deployment) awaitStart(ctx context.Context) error {
	unreadyAt := time.Now()
	err := d.await(ctx, d.subject, subject.ErrNotReady, func() (obstacle, error) {
		if err := d.look(ctx); err != nil {
			return obstacle{}, err
		}
		if o := obstacleAmong(d.pods, d.replicas(), d.doomed); o.what != "" {
			unreadyAt = time.Now()
			return o, nil
		}
		// With no probe a container is ready before its program has begun, so its first line of output has to do.
		if !d.subject.probed && !d.mute.Load() && slices.ContainsFunc(d.pods, d.logs.isSilent) {
			if time.Since(unreadyAt) < firstLineLimit {
				return obstacle{what: "it has printed nothing"}, nil
			}
			d.mute.Store(d.logs.lines.Load() == 0)
		}
		if d.elects.Load() && d.leases.leader == "" && time.Since(unreadyAt) < electionLimit {
			return obstacle{what: "no pod leads"}, nil
		}
		return obstacle{}, nil
	})
	d.starting = err != nil
	return err
}

func (d *deployment) awaitCompanions(ctx context.Context, cause error) error {
	for _, w := range d.companions {
		err := d.await(ctx, w, cause, func() (obstacle, error) {
			pods, err := w.pods(ctx, d.client)
			if err != nil {
				return obstacle{what: err.Error()}, d.unlessShaken(ctx, err)
			}
			return obstacleAmong(pods, w.replicas(), d.doomed), nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// await asks check until nothing is in the way. If that takes too long, its error wraps cause and says what is.
func (d *deployment) await(ctx context.Context, w *workload, cause error, check func() (obstacle, error)) error {
	began := time.Now()
	for movedAt := began; ; {
		o, err := check()
		if err != nil || o.what == "" {
			return err
		}
		if !o.lasting && time.Since(began) > lastingLimit {
			o = d.refusal(ctx, w, o)
		}
		if !o.lasting || d.shaken {
			movedAt = time.Now()
		}
		if time.Since(movedAt) > lastingLimit || time.Since(began) > d.startLimit {
			return fmt.Errorf("%s %w: %s%s", w, cause, o.what, d.evidence(ctx, w))
		}
		if err := proc.Sleep(ctx, tick); err != nil {
			return err
		}
	}
}

// refusal returns the reason why the API server refuses the workload's pods, or else o.
func (d *deployment) refusal(ctx context.Context, w *workload, o obstacle) obstacle {
	if current, err := d.client.AppsV1().Deployments(w.Namespace).Get(ctx, w.Name, metav1.GetOptions{}); err == nil {
		for _, c := range current.Status.Conditions {
			if c.Type == "ReplicaFailure" && c.Status == corev1.ConditionTrue {
				return obstacle{c.Message, true}
			}
		}
	}
	return o
}

// evidence is the latest warning about a pod that is not ready, and the end of its output, as far as they can be had.
func (d *deployment) evidence(ctx context.Context, w *workload) string {
	pods, _ := w.pods(ctx, d.client)
	i := slices.IndexFunc(pods, func(p pod) bool { return !p.ready() })
	if i < 0 {
		return ""
	}
	p, text := pods[i], ""
	selector := "type=Warning,involvedObject.uid=" + string(p.UID)
	if events, err := d.client.CoreV1().Events(p.Namespace).List(ctx, metav1.ListOptions{FieldSelector: selector}); err == nil && len(events.Items) > 0 {
		latest := slices.MaxFunc(events.Items, func(a, b corev1.Event) int { return a.LastTimestamp.Compare(b.LastTimestamp.Time) })
		text = "\nThe latest warning: " + latest.Message
	}
	var lines []string
	_ = d.logs.read(ctx, p, corev1.PodLogOptions{TailLines: new(int64(tailLines))}, func(line string) { lines = append(lines, line) })
	if len(lines) > 0 {
		text += "\nIts last output:\n" + strings.Join(lines, "\n")
	}
	return text
}
