package apply

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconverge/reconverge/internal/cluster/catalog"
	"github.com/reconverge/reconverge/internal/model/object"
)

const (
	// collectorPatience is how long a running garbage collector may take over a kind that it knows, and discoveryPatience over a new one.
	collectorPatience = 5 * time.Second
	discoveryPatience = 45 * time.Second
	probePeriod       = time.Second
)

// awaitCollector returns once the garbage collector knows the kinds of new CRDs. It looks for
// kinds every 30 s, and until then a deleted owner's dependents would stay for longer than a deadline.
func (w *Writer) awaitCollector(ctx context.Context, crds []*unstructured.Unstructured) error {
	var owners []metav1.OwnerReference
	for _, crd := range crds {
		if r, ok := catalog.DefinitionOf(crd).Resource(); ok {
			owners = append(owners, metav1.OwnerReference{APIVersion: r.GroupVersion().String(), Kind: r.Kind})
		}
	}
	if len(owners) == 0 {
		return nil
	}
	if running, err := w.collects(ctx, []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap"}}, collectorPatience); !running {
		return err
	}
	// Each try is a new object, since the collector backs off from one that it has failed on.
	for until := time.Now().Add(discoveryPatience); time.Now().Before(until); {
		if known, err := w.collects(ctx, owners, probePeriod); known || err != nil {
			return err
		}
	}
	return nil
}

// collects reports whether a ConfigMap whose owners do not exist is collected in time.
func (w *Writer) collects(ctx context.Context, owners []metav1.OwnerReference, patience time.Duration) (bool, error) {
	probe := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "ConfigMap"}}
	probe.SetNamespace(metav1.NamespaceDefault)
	probe.SetName(fmt.Sprintf("reconverge-probe-%x", time.Now().UnixNano()))
	for i := range owners {
		owners[i].Name, owners[i].UID = probe.GetName(), types.UID(fmt.Sprint(probe.GetName(), "-", i))
	}
	probe.SetOwnerReferences(owners)
	remove, err := w.Install(ctx, []*unstructured.Unstructured{probe})
	if err != nil {
		return false, ctx.Err() // A quota or a policy may forbid it, which is no reason to give up the run.
	}
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	collected := w.Mirror.Await(limited, func() bool { return w.Mirror.Get(object.KeyOf(probe)) == nil }) == nil
	return collected, errors.Join(ctx.Err(), remove(ctx))
}
