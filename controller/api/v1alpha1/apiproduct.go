package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// The values of an APIProduct's approvalMode.
const (
	ApprovalManual    = "manual"
	ApprovalAutomatic = "automatic"
)

// APIProduct offers the API behind an HTTPRoute to consumers.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Approval,type=string,JSONPath=`.spec.approvalMode`
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type APIProduct struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   APIProductSpec   `json:"spec"`
	Status APIProductStatus `json:"status,omitempty,omitzero"`
}

// APIProductSpec describes the product and how its keys are approved.
type APIProductSpec struct {
	DisplayName string   `json:"displayName"`
	Description string   `json:"description,omitempty"`
	Version     string   `json:"version,omitempty"`
	Tags        []string `json:"tags,omitempty"`
	// ApprovalMode says whether a person approves each key.
	// +kubebuilder:validation:Enum=manual;automatic
	// +kubebuilder:default=manual
	ApprovalMode string `json:"approvalMode,omitempty"`
	// PublishStatus is for catalogues; it has no effect on keys.
	// +kubebuilder:validation:Enum=Draft;Published
	// +kubebuilder:default=Draft
	PublishStatus string `json:"publishStatus,omitempty"`
	// TargetRef names the HTTPRoute, in the product's namespace.
	TargetRef     RouteReference `json:"targetRef"`
	Documentation *Documentation `json:"documentation,omitempty"`
	Contact       *Contact       `json:"contact,omitempty"`
}

// RouteReference names an HTTPRoute in the same namespace.
type RouteReference struct {
	// +kubebuilder:validation:Enum=gateway.networking.k8s.io
	Group string `json:"group"`
	// +kubebuilder:validation:Enum=HTTPRoute
	Kind string `json:"kind"`
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}

// Documentation holds links for catalogues. The controller fetches none of them.
type Documentation struct {
	OpenAPISpecURL string `json:"openAPISpecURL,omitempty"`
	SwaggerUI      string `json:"swaggerUI,omitempty"`
	DocsURL        string `json:"docsURL,omitempty"`
	GitRepository  string `json:"gitRepository,omitempty"`
	TechdocsRef    string `json:"techdocsRef,omitempty"`
}

// Contact says how to reach the product's owner.
type Contact struct {
	Team  string `json:"team,omitempty"`
	Email string `json:"email,omitempty"`
	Slack string `json:"slack,omitempty"`
	URL   string `json:"url,omitempty"`
}

// APIProductStatus is what was found out about the product's route and policies.
type APIProductStatus struct {
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Conditions holds Ready, PlanPolicyDiscovered and AuthPolicyDiscovered.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// DiscoveredPlans are the plans of the route's PlanPolicy.
	DiscoveredPlans []Plan `json:"discoveredPlans,omitempty"`
	// DiscoveredAuthScheme is the rules of the route's AuthPolicy, while that is accepted and enforced.
	DiscoveredAuthScheme *runtime.RawExtension `json:"discoveredAuthScheme,omitempty"`
}

// Plan is a tier and its limits.
type Plan struct {
	Tier   string  `json:"tier"`
	Limits *Limits `json:"limits,omitempty"`
}

// APIProductList is a list of APIProduct objects.
//
// +kubebuilder:object:root=true
type APIProductList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []APIProduct `json:"items"`
}
