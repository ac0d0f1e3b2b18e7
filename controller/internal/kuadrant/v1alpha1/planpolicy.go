package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	devportal "github.com/reconverge/reconverge/controller/api/v1alpha1"
	kuadrantv1 "github.com/reconverge/reconverge/controller/internal/kuadrant/v1"
)

// PlanPolicy lists the rate limits of a route or a gateway, by tier.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type PlanPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   PlanPolicySpec        `json:"spec"`
	Status *runtime.RawExtension `json:"status,omitempty"`
}

// PlanPolicySpec holds the target and the plans.
//
// +kubebuilder:pruning:PreserveUnknownFields
type PlanPolicySpec struct {
	TargetRef kuadrantv1.TargetReference `json:"targetRef"`
	Plans     []Plan                     `json:"plans,omitempty"`
}

// Plan is a tier and its limits.
//
// +kubebuilder:pruning:PreserveUnknownFields
type Plan struct {
	Tier   string            `json:"tier"`
	Limits *devportal.Limits `json:"limits,omitempty"`
}

// Target returns what the policy is attached to.
func (p *PlanPolicy) Target() kuadrantv1.TargetReference { return p.Spec.TargetRef }

// PlanPolicyList is a list of PlanPolicy objects.
//
// +kubebuilder:object:root=true
type PlanPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []PlanPolicy `json:"items"`
}
