package deployed

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes"

	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/subject"
)

// deployment is the controller of one run.
type deployment struct {
	subject.Setting
	*launcher
	client     kubernetes.Interface
	began      time.Time
	logs       *logs
	leases     leases
	startLimit time.Duration

	installed, up, paused bool
	// starting says that the pods are yet to be ready since they were last started or disturbed.
	starting bool
	// faults counts the outside faults under way. shaken lasts from the first of them until it is next idle.
	faults int
	shaken bool
	// doomed are the containers that a step is ending, and ended those whose end has been dealt with.
	doomed, ended map[string]bool

	// What the latest look showed.
	pods     []pod
	lookedAt time.Time
}

func (l *launcher) New(setting subject.Setting) (subject.Subject, error) {
	client, err := kubernetes.NewForConfig(setting.Cluster.Config())
	if err != nil {
		return nil, err
	}
	return &deployment{
		Setting: setting, launcher: l, client: client, began: time.Now(), startLimit: startLimit,
		logs: newLogs(client, setting.Recorder), leases: newLeases(client),
		doomed: map[string]bool{}, ended: map[string]bool{},
	}, nil
}

func (d *deployment) Manifests() scenario.Objects { return d.scaffolding }

func (d *deployment) Install(ctx context.Context) error {
	var objects []*unstructured.Unstructured
	for _, obj := range d.scaffolding {
		objects = append(objects, obj.Unstructured)
	}
	for _, w := range d.workloads() {
		// It would be scaled, and its pods killed.
		if _, err := d.client.AppsV1().Deployments(w.Namespace).Get(ctx, w.Name, metav1.GetOptions{}); err == nil {
			return w.Source.Errorf("%s is in the cluster already; the harness deploys its own for each run, and touches no other", w)
		}
	}
	// The cluster's Reset removes them.
	if _, err := d.Cluster.Writer.Install(ctx, objects); err != nil {
		return err
	}
	d.installed = true
	for _, w := range d.companions {
		if err := w.scale(ctx, d.client, w.replicas()); err != nil {
			return err
		}
	}
	return d.awaitCompanions(ctx, subject.ErrNotReady)
}

func (d *deployment) Pods() (namespace string, selector *metav1.LabelSelector) {
	return d.subject.Namespace, d.subject.Spec.Selector
}

func (d *deployment) Container() string { return d.subject.container }

func (d *deployment) workloads() []*workload { return append(slices.Clone(d.companions), d.subject) }

func (d *deployment) replicas() int { return cmp.Or(d.Options.Replicas, d.subject.replicas()) }

func (d *deployment) Elapsed() time.Duration { return time.Since(d.began) }

// Close leaves no pod and no Lease, so that the next run's controller and its companions are fresh.
func (d *deployment) Close() {
	defer d.logs.close()
	if !d.installed {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), closeLimit)
	defer cancel()
	// What cannot go now stands in the way of the next run, which says so.
	if d.drain(ctx, true, d.workloads()...) == nil {
		_ = d.leases.remove(ctx)
		d.Cluster.Mirror.Wrote(object.Key{Group: "coordination.k8s.io", Kind: "Lease"}, 0)
	}
}

func (d *deployment) note(text string) {
	d.Recorder.Record(trace.Event{Type: trace.Lifecycle, Text: text})
}

// unlessGone drops the error of an object that has gone, or changed, since it was listed.
func unlessGone(err error) error {
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return err
}

var errNoLeader = errors.New("no pod holds a Lease, so there is no leader to fail over from; turn on the controller's leader election")
