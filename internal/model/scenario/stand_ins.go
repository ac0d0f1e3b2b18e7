package scenario

import (
	"slices"
	"strings"
)

// StandIn plays the controller of another project's kind: it gives each object a ready status, unless its manifest has a status.
type StandIn struct {
	// Kind is that of a custom resource, as Kind or Kind.group.
	Kind string `json:"kind"`
	// Status has fields that take the place of those which the kind's schema suggests. A null leaves one out.
	Status map[string]any `json:"status,omitempty"`
	// Disabled leaves the kind alone, where explore would stand in for it.
	Disabled bool   `json:"disabled,omitempty"`
	Source   Source `json:"-"`
}

// ActiveStandIns returns those that are not disabled.
func (s Spec) ActiveStandIns() []StandIn {
	return slices.DeleteFunc(slices.Clone(s.StandIns), func(standIn StandIn) bool { return standIn.Disabled })
}

// IsFor reports whether a kind, as Kind or Kind.group, may be the stand-in's.
func (s StandIn) IsFor(kind string) bool {
	return strings.HasPrefix(s.Kind+".", kind+".") || strings.HasPrefix(kind, s.Kind+".")
}

func (v *validator) standIns(all []StandIn) {
	for i := range all {
		s := &all[i]
		leave := v.enter(s.Source)
		v.require(s.Kind != "", &s.Kind, "a stand-in needs a kind, such as Certificate.cert-manager.io")
		v.require(!slices.ContainsFunc(all[:i], func(other StandIn) bool { return other.Kind == s.Kind }), &s.Kind, "there are two stand-ins for %s", s.Kind)
		v.require(!s.Disabled || s.Status == nil, &s.Status, "a disabled stand-in writes no status")
		leave()
	}
}
