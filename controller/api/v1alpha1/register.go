// Package v1alpha1 holds the kinds that the APIKey controller owns.
//
// +kubebuilder:object:generate=true
// +groupName=devportal.kuadrant.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the group and version of this package's kinds.
var GroupVersion = schema.GroupVersion{Group: "devportal.kuadrant.io", Version: "v1alpha1"}

// AddToScheme registers this package's kinds.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion, &APIKey{}, &APIKeyList{}, &APIProduct{}, &APIProductList{}, &APIKeyRequest{}, &APIKeyRequestList{}, &APIKeyApproval{}, &APIKeyApprovalList{})
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}
