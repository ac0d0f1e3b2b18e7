package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconverge/reconverge/internal/model/object"
)

// clean is Reset, but gives up early on a cluster that is dead.
func (c *Cluster) clean(ctx context.Context) error {
	if !c.Alive(ctx) {
		return errors.New("the cluster no longer answers")
	}
	return c.Reset(ctx)
}

// vacate cleans up the last run and removes the CRDs, on a cluster that may outlive
// the pool. It returns a sentence for each thing that it has left, or may have.
// After a reset that has failed, it does not spend as long again on another.
func (c *Cluster) vacate(ctx context.Context, failure error) (left []string) {
	if failure == nil {
		failure = c.clean(ctx)
	}
	if failure == nil {
		failure = c.SetCRDs(ctx, nil)
	}
	if failure != nil {
		left = append(left, "the cluster could not be cleaned: "+failure.Error())
	}
	for _, obj := range c.mirror.remains() {
		c.mirror.leave(obj.GetUID(), object.KeyOf(obj).String()+" was left: it could not be removed")
	}
	for key, crd := range c.mirror.ofKind(crdKind) {
		if !c.mirror.isRunsCRD(crd) {
			continue
		}
		why := "it could not be removed"
		if c.othersObjectOf(crd) != nil {
			why = "other people have objects of its kind"
		}
		c.mirror.leave(crd.GetUID(), key.String()+" was left: "+why)
	}
	c.mirror.mu.Lock()
	defer c.mirror.mu.Unlock()
	c.mirror.ledger.noteSuspects()
	return append(left, slices.Sorted(maps.Values(c.mirror.ledger.leftovers))...)
}

// othersObjectOf returns an object of someone else's that would go with a CRD, if there is one.
func (c *Cluster) othersObjectOf(crd *unstructured.Unstructured) *unstructured.Unstructured {
	if c.site.Borrowed {
		for _, obj := range c.mirror.ofKind(definition{crd}.groupKind()) {
			if c.mirror.roleOf(obj) == theirs {
				return obj
			}
		}
	}
	return nil
}

// checkUnused refuses the removal of a CRD that other people have begun to use.
func (c *Cluster) checkUnused(ctx context.Context, crd *unstructured.Unstructured) error {
	if !c.site.Borrowed {
		return nil
	}
	c.writes.add(definition{crd}.groupKind(), written{unknown: true})
	if err := c.Sync(ctx); err != nil {
		return err
	}
	if obj := c.othersObjectOf(crd); obj != nil {
		return fmt.Errorf("%s is someone else's, and would go with CRD %s: %w", object.KeyOf(obj), crd.GetName(), ErrNotOurs)
	}
	return nil
}

// useAsItIs returns nil if someone else's object can stand for the wanted one, and refusal otherwise.
func useAsItIs(wanted, existing *unstructured.Unstructured, refusal error) error {
	switch key := object.KeyOf(existing); {
	case isTerminating(existing):
	case key.GroupKind() == namespaceKind:
		return nil
	case key.GroupKind() == crdKind:
		served := definition{existing}.served()
		for _, r := range (definition{wanted}).served() {
			if !slices.Contains(served, r) {
				return fmt.Errorf("the cluster's CRD does not serve %s as this one does, and %w", r.Version, refusal)
			}
		}
		return nil
	}
	return refusal
}
