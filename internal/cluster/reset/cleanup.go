package reset

import (
	"context"
	"errors"

	"github.com/reconverge/reconverge/internal/cluster/catalog"
	"github.com/reconverge/reconverge/internal/model/object"
)

// Clean is Reset, but gives up early on a cluster that is dead.
func (c *Cleaner) Clean(ctx context.Context) error {
	if !c.Alive(ctx) {
		return errors.New("the cluster no longer answers")
	}
	return c.Reset(ctx)
}

// CleanUp cleans up the last run and removes the CRDs, on a cluster that may outlive
// the pool. It returns a sentence for each thing that it has left, or may have.
// After a reset that has failed, it does not spend as long again on another.
func (c *Cleaner) CleanUp(ctx context.Context, failure error) (left []string) {
	if failure == nil {
		failure = c.Clean(ctx)
	}
	if failure == nil {
		failure = c.writer.SetCRDs(ctx, nil)
	}
	if failure != nil {
		left = append(left, "the cluster could not be cleaned: "+failure.Error())
	}
	for _, obj := range c.Mirror.Remains() {
		c.Mirror.Leave(obj.GetUID(), object.KeyOf(obj).String()+" was left: it could not be removed")
	}
	for key, crd := range c.Mirror.OfKind(catalog.CRDKind) {
		if !c.Mirror.IsRunsCRD(crd) {
			continue
		}
		why := "it could not be removed"
		if c.Mirror.OthersObjectOf(crd) != nil {
			why = "other people have objects of its kind"
		}
		c.Mirror.Leave(crd.GetUID(), key.String()+" was left: "+why)
	}
	return append(left, c.Mirror.Leftovers()...)
}
