package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Kuadrant marks the namespace in which the gateway's authoriser looks for keys.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type Kuadrant struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   *runtime.RawExtension `json:"spec,omitempty"`
	Status *runtime.RawExtension `json:"status,omitempty"`
}

// KuadrantList is a list of Kuadrant objects.
//
// +kubebuilder:object:root=true
type KuadrantList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Kuadrant `json:"items"`
}
