package scenario

// Expectation is a statement about objects or about an external system.
type Expectation struct {
	Object   *Ref      `json:"object,omitempty"`
	External *Document `json:"external,omitempty"`

	Condition *Condition     `json:"condition,omitempty"`
	Fields    map[string]any `json:"fields,omitempty"`
	CEL       string         `json:"cel,omitempty"`
	Absent    bool           `json:"absent,omitempty"`
	Count     *int           `json:"count,omitempty"`

	Source Source `json:"-"`
}

// Condition matches a status condition by its type, never by its position.
type Condition struct {
	Type   string `json:"type"`
	Status string `json:"status,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// Document is what an external system answers to a GET. A 404 counts as absent.
type Document struct {
	Name string `json:"name"`
	Path string `json:"path"`
}
