package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// APIKeyRequest is the product owner's view of an APIKey, without its value. The controller writes it.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Product,type=string,JSONPath=`.spec.apiProductRef.name`
// +kubebuilder:printcolumn:name=User,type=string,JSONPath=`.spec.requestedBy.userId`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.status=="True")].reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type APIKeyRequest struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   APIKeyRequestSpec   `json:"spec"`
	Status APIKeyRequestStatus `json:"status,omitempty,omitzero"`
}

// APIKeyRequestSpec follows the key's spec.
type APIKeyRequestSpec struct {
	APIProductRef Named        `json:"apiProductRef"`
	APIKeyRef     KeyReference `json:"apiKeyRef"`
	PlanTier      string       `json:"planTier"`
	UseCase       string       `json:"useCase"`
	RequestedBy   Requester    `json:"requestedBy"`
	ExpiresAt     Timestamp    `json:"expiresAt,omitempty"`
}

// KeyReference names an APIKey.
type KeyReference struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
}

// APIKeyRequestStatus follows the key's status.
type APIKeyRequestStatus struct {
	// Conditions are a copy of the key's.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// APIKeyRequestList is a list of APIKeyRequest objects.
//
// +kubebuilder:object:root=true
type APIKeyRequestList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []APIKeyRequest `json:"items"`
}
