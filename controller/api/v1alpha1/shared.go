package v1alpha1

// Timestamp is a time in RFC 3339 form.
//
// +kubebuilder:validation:Format=date-time
type Timestamp string // Not a metav1.Time: the server admits forms that it cannot decode, and one such object would stall the whole cache.

// Named refers to something by its name.
type Named struct {
	Name string `json:"name"`
}

// Requester is the person who asks for a key.
type Requester struct {
	UserID string `json:"userId"`
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9._%+-]+@[a-zA-Z0-9.-]+\.[a-zA-Z]{2,}$`
	Email string `json:"email"`
}

// Limits are the numbers of requests that a plan allows.
type Limits struct {
	Daily   *int64 `json:"daily,omitempty"`
	Weekly  *int64 `json:"weekly,omitempty"`
	Monthly *int64 `json:"monthly,omitempty"`
	Yearly  *int64 `json:"yearly,omitempty"`
	Custom  []Rate `json:"custom,omitempty"`
}

// Rate is a number of requests in a window of time.
type Rate struct {
	Limit int64 `json:"limit"`
	// Window is a duration such as 30s or 1h.
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(h|m|s|ms)){1,4}$`
	Window string `json:"window"`
}
