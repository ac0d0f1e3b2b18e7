package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// APIKeyApproval records a decision on an APIKeyRequest in the same namespace.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Request,type=string,JSONPath=`.spec.apiKeyRequestRef.name`
// +kubebuilder:printcolumn:name=Approved,type=boolean,JSONPath=`.spec.approved`
// +kubebuilder:printcolumn:name=Valid,type=string,JSONPath=`.status.conditions[?(@.type=="Valid")].status`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type APIKeyApproval struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   APIKeyApprovalSpec   `json:"spec"`
	Status APIKeyApprovalStatus `json:"status,omitempty,omitzero"`
}

// APIKeyApprovalSpec is the decision.
type APIKeyApprovalSpec struct {
	APIKeyRequestRef Named `json:"apiKeyRequestRef"`
	// Approved is false for a denial, which beats any approval.
	Approved   bool      `json:"approved"`
	ReviewedBy string    `json:"reviewedBy"`
	ReviewedAt Timestamp `json:"reviewedAt"`
	Reason     string    `json:"reason,omitempty"`
	Message    string    `json:"message,omitempty"`
}

// APIKeyApprovalStatus says whether the decision has a request to apply to.
type APIKeyApprovalStatus struct {
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Conditions holds Valid.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// APIKeyApprovalList is a list of APIKeyApproval objects.
//
// +kubebuilder:object:root=true
type APIKeyApprovalList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []APIKeyApproval `json:"items"`
}
