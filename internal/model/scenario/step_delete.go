package scenario

import (
	"context"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconverge/reconverge/internal/model/object"
)

// Delete deletes objects. Exactly one of Object and Manifests is set. In a file,
// a bare path stands for Manifests, and a bare reference for Object.
type Delete struct {
	// Object selects the objects.
	Object *Ref `json:"object,omitempty"`
	// Manifests names the objects by their manifests.
	Manifests Objects `json:"manifests,omitempty"`
	// Propagation is Background, Foreground or Orphan. Default: Background.
	Propagation metav1.DeletionPropagation `json:"propagation,omitempty"`
	// IfPresent makes it no error that nothing matches.
	IfPresent bool `json:"ifPresent,omitempty"`
}

var deleteAction = action{
	name:     "delete",
	is:       func(s Step) bool { return s.Delete != nil },
	describe: func(s Step) string { return describeDelete(s.Delete) },
	check:    func(v *validator, s *Step) { v.deletion(s.Delete) },
	touches: func(s Step) Effect {
		if s.Delete.Object != nil {
			return Effect{Refs: []Ref{*s.Delete.Object}, Deletes: true}
		}
		return Effect{Objects: s.Delete.Manifests, Deletes: true}
	},
	take: func(ctx context.Context, r Runner, s Step) error {
		keys, err := s.Delete.keys(ctx, r.Cluster, s.Source)
		for i := 0; err == nil && i < len(keys); i++ {
			err = r.Cluster.Delete(ctx, keys[i], *s.Delete, s.Source)
		}
		return err
	},
}

func (d *Delete) keys(ctx context.Context, cluster Cluster, source Source) (keys []object.Key, err error) {
	switch {
	case d.Object == nil:
		for _, obj := range d.Manifests {
			keys = append(keys, cluster.KeyOf(obj))
		}
		return keys, nil
	case d.IfPresent:
		return cluster.Select(*d.Object), nil
	}
	return cluster.Await(ctx, *d.Object, source)
}

func describeDelete(d *Delete) string {
	text := "delete " + describeObjects(d.Manifests)
	if d.Object != nil {
		text = "delete " + d.Object.String()
	}
	if d.Propagation != "" {
		text += " (" + strings.ToLower(string(d.Propagation)) + ")"
	}
	return text
}

func (v *validator) deletion(d *Delete) {
	v.require(d.Object != nil != (len(d.Manifests) > 0), nil, "delete needs exactly one of object and manifests")
	if d.Object != nil {
		v.refWithKind(d.Object, &d.Object)
	}
	v.objectList(d.Manifests, "manifests")
	if d.Propagation != "" {
		oneOf(v, &d.Propagation, "propagation", "Background", "Foreground", "Orphan")
	}
}
