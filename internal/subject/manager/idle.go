package manager

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reconverge/reconverge/internal/cluster/workload"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/model/trace"
	"github.com/reconverge/reconverge/internal/proc"
)

const (
	startLimit = 2 * time.Minute
	// repeats is how often a request may come within a step before it is taken for a part of a fight, which must not keep a run from going on.
	repeats = 30
	// patience ends the wait for work that is due and not done, and for CPU use that leads to no request.
	patience = 3 * time.Second
)

// Work is the manager as an actor: it reports whether that is busy. It is an error if it has ended.
func (m *Manager) Work(context.Context) (busy bool, err error) {
	var some *proc.Process
	for _, some = range m.children {
		if some.Finished() {
			return false, fmt.Errorf("%s ended (%s), which is no fault of the controller. Its last output:\n%s", trace.ByManager, some.State(), some.Tail())
		}
	}
	if m.started = m.started || m.hasStarted(); !m.started {
		if time.Since(m.began) > startLimit {
			return false, fmt.Errorf("%s did not get to work in %s. Its last output:\n%s", trace.ByManager, startLimit, some.Tail())
		}
		m.keeper.Postpone()
		return m.keeper == nil, nil
	}
	if err := m.reviewBacklog(); err != nil {
		return false, err
	}
	if m.keeper != nil {
		// The clock knows when it is at work, but not that it has put work off.
		if m.hasBacklog(patience) {
			m.keeper.Postpone()
		}
		return false, nil
	}
	status := m.tap.Status()
	active := status.Busy || status.LastActivity.After(m.lastActivity)
	m.lastActivity = status.LastActivity
	allowed := patience + 20*status.Latency
	return m.hasBacklog(allowed) || active || time.Since(status.LastActivity) < allowed && m.wantsCPU(), nil
}

func (m *Manager) wantsCPU() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(m.children)), func(child *proc.Process) bool { return child.Load().Runnable })
}

// HasStarted reports whether it has got to work.
func (m *Manager) HasStarted() bool { return m.started }

// ResetPollDetection says that there is new work, however like the old it is.
func (m *Manager) ResetPollDetection() {
	m.tap.ResetPollDetection()
	m.backlog, m.changes = nil, 0
}

// hasStarted goes by the first things that it does. The backlog covers the controllers that start later.
func (m *Manager) hasStarted() bool {
	view := m.cluster.Mirror.Get(object.Key{Group: "rbac.authorization.k8s.io", Kind: "ClusterRole", Name: "view"})
	return workload.Backlog{Get: m.cluster.Mirror.Get}.HasDefaults("default") &&
		(view == nil || view.Object["aggregationRule"] == nil || len(object.Items(view.Object, "rules")) > 0)
}

func (m *Manager) reviewBacklog() error {
	mirror := m.cluster.Mirror
	count := mirror.ChangeCount()
	if count == m.changes {
		return nil
	}
	backlog, due := workload.Backlog{Objects: mirror.Snapshot(), Get: mirror.Get, Slices: m.wantsSlices()}, map[types.UID]time.Time{}
	for _, obj := range backlog.Objects {
		if err := m.launchFor(obj); err != nil {
			return err
		}
		if backlog.Has(obj) {
			due[obj.GetUID()] = cmp.Or(m.backlog[obj.GetUID()], m.keeper.Now())
		}
	}
	m.backlog, m.changes = due, count
	return nil
}

func (m *Manager) hasBacklog(allowed time.Duration) bool {
	for _, since := range m.backlog {
		if m.keeper.Now().Sub(since) < allowed {
			return true
		}
	}
	return false
}
