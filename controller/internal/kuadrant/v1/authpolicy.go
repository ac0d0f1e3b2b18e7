package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// AuthPolicy says how requests to a route or a gateway are authenticated.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type AuthPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   AuthPolicySpec   `json:"spec"`
	Status AuthPolicyStatus `json:"status,omitempty,omitzero"`
}

// AuthPolicySpec holds the target and the rules.
//
// +kubebuilder:pruning:PreserveUnknownFields
type AuthPolicySpec struct {
	TargetRef TargetReference       `json:"targetRef"`
	Rules     *runtime.RawExtension `json:"rules,omitempty"`
}

// TargetReference names an HTTPRoute or a Gateway in the policy's namespace.
//
// +kubebuilder:pruning:PreserveUnknownFields
type TargetReference struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// AuthPolicyStatus holds the conditions Accepted and Enforced.
//
// +kubebuilder:pruning:PreserveUnknownFields
type AuthPolicyStatus struct {
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Target returns what the policy is attached to.
func (p *AuthPolicy) Target() TargetReference { return p.Spec.TargetRef }

// AuthPolicyList is a list of AuthPolicy objects.
//
// +kubebuilder:object:root=true
type AuthPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []AuthPolicy `json:"items"`
}
