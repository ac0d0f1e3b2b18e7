package scenario

// Expectation is a statement about objects or about an external system. All
// the checks that it holds must be true of every selected object, and with
// neither Absent nor Count there must be at least one. As a never rule it is
// broken once the checks are true of any selected object.
type Expectation struct {
	// Object selects the objects.
	Object *Ref `json:"object,omitempty"`
	// External reads a JSON document from an external system in place of an object.
	External *Document `json:"external,omitempty"`

	// Condition must be among status.conditions, and not stale.
	Condition *Condition `json:"condition,omitempty"`
	// Fields must be a subset of the object. Lists match by length and position; null stands for an absent field.
	Fields map[string]any `json:"fields,omitempty"`
	// CEL must be true. self is the object, and objects is the list of all objects.
	CEL string `json:"cel,omitempty"`
	// Absent says that no selected object exists or, with other checks, that none passes them.
	Absent bool `json:"absent,omitempty"`
	// Count is the exact number of selected objects.
	Count *int `json:"count,omitempty"`

	Source Source `json:"-"`
}

// Condition matches a status condition by its type, never by its position.
type Condition struct {
	// Type is the condition's type.
	Type string `json:"type"`
	// Status is True, False or Unknown. Default: True.
	Status string `json:"status,omitempty"`
	// Reason is the condition's reason. Default: any.
	Reason string `json:"reason,omitempty"`
}

// Document is what an external system answers to a GET. A 404 counts as absent.
type Document struct {
	// Name names the system.
	Name string `json:"name"`
	// Path is the path, with any query.
	Path string `json:"path"`
}
