package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The states of an APIKey. It carries exactly one as a condition, with status True.
const (
	KeyPending  = "Pending"
	KeyApproved = "Approved"
	KeyDenied   = "Denied"
	KeyExpired  = "Expired"
	KeyFailed   = "Failed"
)

// APIKey asks for access to an API product, with a key value that the consumer supplies.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=apik
// +kubebuilder:printcolumn:name=Product,type=string,JSONPath=`.spec.apiProductRef.name`
// +kubebuilder:printcolumn:name=Tier,type=string,JSONPath=`.spec.planTier`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.status=="True")].reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type APIKey struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   APIKeySpec   `json:"spec"`
	Status APIKeyStatus `json:"status,omitempty,omitzero"`
}

// APIKeySpec is what the consumer asks for.
type APIKeySpec struct {
	// APIProductRef names the product.
	APIProductRef ProductReference `json:"apiProductRef"`
	// SecretRef names the Secret, in the key's namespace, whose api_key entry is the key's value.
	SecretRef SecretReference `json:"secretRef"`
	// PlanTier is the tier of the plan.
	PlanTier string `json:"planTier"`
	// UseCase tells the product's owner what the key is for.
	UseCase string `json:"useCase,omitempty"`
	// RequestedBy is the person who asks.
	RequestedBy Requester `json:"requestedBy"`
	// ExpiresAt is when access ends. Default: never.
	ExpiresAt Timestamp `json:"expiresAt,omitempty"`
}

// ProductReference names an APIProduct.
type ProductReference struct {
	Name string `json:"name"`
	// Namespace is the product's namespace. Default: the key's.
	Namespace string `json:"namespace,omitempty"`
}

// SecretReference names a Secret in the same namespace.
type SecretReference struct {
	Name string `json:"name,omitempty"`
}

// APIKeyStatus is the key's state, and what a client needs in order to use it.
type APIKeyStatus struct {
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Conditions holds one of Pending, Approved, Denied, Expired and Failed.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// APIHostname is the first hostname of the product's HTTPRoute.
	APIHostname string `json:"apiHostname,omitempty"`
	// Limits are those of the key's plan.
	Limits *Limits `json:"limits,omitempty"`
	// AuthScheme says how the gateway finds the key, and how a client presents it.
	AuthScheme *AuthScheme `json:"authScheme,omitempty"`
}

// AuthScheme is an API-key rule of an AuthPolicy.
type AuthScheme struct {
	AuthenticationSpec *AuthenticationSpec `json:"authenticationSpec,omitempty"`
	Credentials        *Credentials        `json:"credentials,omitempty"`
}

// AuthenticationSpec selects the Secrets that the gateway accepts as keys.
type AuthenticationSpec struct {
	Selector      metav1.LabelSelector `json:"selector"`
	AllNamespaces bool                 `json:"allNamespaces,omitempty"`
}

// Credentials says where in a request the key goes.
type Credentials struct {
	AuthorizationHeader *Prefixed `json:"authorizationHeader,omitempty"`
	CustomHeader        *Named    `json:"customHeader,omitempty"`
	QueryString         *Named    `json:"queryString,omitempty"`
	Cookie              *Named    `json:"cookie,omitempty"`
}

// Prefixed is the word before the key in an Authorization header.
type Prefixed struct {
	Prefix string `json:"prefix,omitempty"`
}

// APIKeyList is a list of APIKey objects.
//
// +kubebuilder:object:root=true
type APIKeyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []APIKey `json:"items"`
}
