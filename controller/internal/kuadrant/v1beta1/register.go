// Package v1beta1 holds the Kuadrant kind, of which the controller reads only the namespace.
//
// +kubebuilder:object:generate=true
// +groupName=kuadrant.io
package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the group and version of this package's kinds.
var GroupVersion = schema.GroupVersion{Group: "kuadrant.io", Version: "v1beta1"}

// AddToScheme registers this package's kinds.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion, &Kuadrant{}, &KuadrantList{})
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}
