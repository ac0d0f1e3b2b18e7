package run

import (
	"context"
	"reflect"
	"slices"

	"github.com/reconverge/reconverge/internal/judge"
	"github.com/reconverge/reconverge/internal/model/install"
	"github.com/reconverge/reconverge/internal/model/scenario"
	"github.com/reconverge/reconverge/internal/subject"
)

// upgrader hands over from the previous version to the one under test. It implements [scenario.Upgrader].
type upgrader struct {
	*world
	controller *controller
}

// isPrevious reports whether the previous version is still the one that runs. What that does wrong is no finding.
func (w *world) isPrevious() bool { return w.spec.UpgradeStep() > 0 && w.seen.Upgrade == nil }

func (w *world) today() scenario.Objects {
	return slices.Concat(w.spec.CRDs, w.spec.Install, w.spec.Given)
}

// previousInstall returns those of the previous install's objects that match, and that are not as in today's.
func (w *world) previousInstall(matches func(scenario.Object) bool) scenario.Objects {
	if w.spec.UpgradeStep() == 0 {
		return nil
	}
	today := w.today()
	return slices.DeleteFunc(slices.Clone(w.spec.Steps[w.spec.UpgradeStep()-1].Upgrade.From), func(old scenario.Object) bool {
		return !matches(old) || slices.ContainsFunc(today, func(obj scenario.Object) bool { return reflect.DeepEqual(obj.Object, old.Object) })
	})
}

// firstCRDs are those that a run begins with.
func (w *world) firstCRDs() scenario.Objects {
	previous := w.previousInstall(scenario.Object.IsCRD)
	return slices.Concat(install.Except(w.spec.CRDs, previous), previous)
}

// previousRoles leaves out the bindings that today's install has too, since both versions act as today's account.
func (w *world) previousRoles() scenario.Objects {
	return w.previousInstall(func(old scenario.Object) bool {
		isNew := len(install.Except(scenario.Objects{old}, w.today())) > 0
		return old.Key().Group == "rbac.authorization.k8s.io" && (old.Object["roleRef"] == nil || isNew)
	})
}

func (w *world) placePreviousRoles(ctx context.Context) error {
	return each(ctx, w.previousRoles(), w.placeQuietly)
}

// placeQuietly applies an object that is no input of the controller's.
func (w *world) placeQuietly(ctx context.Context, obj scenario.Object) error {
	if err := w.cluster.Writer.Apply(ctx, w.redirect(obj.Unstructured)); err != nil {
		return blameInput(obj.Source, "cannot apply "+obj.Key().String(), err)
	}
	return nil
}

func (u *upgrader) Upgrade(ctx context.Context) error {
	if err := u.controller.Stop(ctx, false); err != nil {
		return err
	}
	crds, roles := u.previousInstall(scenario.Object.IsCRD), u.previousRoles()
	today := u.today()
	if err := each(ctx, install.Except(today, install.Except(today, slices.Concat(crds, roles))), u.placeQuietly); err != nil {
		return err
	}
	for _, dropped := range install.Except(roles, today) {
		if err := u.cluster.Writer.Delete(ctx, u.KeyOf(dropped), ""); err != nil {
			return err
		}
	}
	if err := u.cluster.Mirror.Sync(ctx); err != nil {
		return err
	}
	u.seen.Upgrade = &judge.Moment{At: u.now(), State: u.history.stateOf(u.cluster.Mirror.Snapshot())}
	u.controller.subject.(subject.Upgradable).Upgrade()
	u.note("the new version takes over")
	return u.controller.Start(ctx)
}
