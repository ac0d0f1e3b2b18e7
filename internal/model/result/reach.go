package result

// Reference is what the reference run of an exploration reached.
type Reference struct {
	// Inputs are the user's objects that the controller wrote to, or that have conditions.
	Inputs []Reached `json:"inputs,omitempty"`
	// Created are the objects that the controller made, as Kind/namespace/name.
	Created []string `json:"created,omitempty"`
	// Refused are the requests that still fail, each with the server's message.
	Refused []string `json:"refused,omitempty"`
}

// Reached is the state in which an input ended.
type Reached struct {
	// Object is the input, as Kind/namespace/name.
	Object string `json:"object"`
	// Conditions lists its conditions on one line.
	Conditions string `json:"conditions,omitempty"`
}

// Coverage is how many of one family's planned runs were made.
type Coverage struct {
	Family  string `json:"family" redact:"keep"`
	Done    int    `json:"done"`
	Planned int    `json:"planned"`
	// Estimated says that Planned includes a guess, for runs that would have been derived from others that were not made.
	Estimated bool `json:"estimated,omitempty"`
}

// Edited is how far an exploration got with the fields of one sample.
type Edited struct {
	// Object is the sample, as Kind/namespace/name.
	Object string `json:"object"`
	// Fields counts a list, a map or one of Kubernetes' own shapes as one.
	Fields int `json:"fields"`
	Edited int `json:"edited"`
	// Of the rest, Valueless have no known value, Refused none that the server takes, and Unfit none with which a fresh create works.
	Valueless []string `json:"valueless,omitempty"`
	Refused   []string `json:"refused,omitempty"`
	Unfit     []string `json:"unfit,omitempty"`
	// Trials are the quick runs that chose the values and the edits, and TrialSeconds is their time in all. No report lists them.
	Trials       int     `json:"trials,omitempty"`
	TrialSeconds float64 `json:"trialSeconds,omitempty"`
}

// SetAside is how often a rule kept something from being a finding.
type SetAside struct {
	Rule   string `json:"rule" redact:"keep"`
	Reason string `json:"reason" redact:"keep"`
	// Count is the number of differences, or other things, that it set aside, and Runs that of the runs that had any.
	Count int `json:"count"`
	Runs  int `json:"runs"`
}

// Write is one sort of write that the controller makes.
type Write struct {
	// Request is its verb and kind, with the subresource if it has one, as in "update Widget/status".
	Request string `json:"request" redact:"keep"`
	// Struck says that a fault has hit it in some run.
	Struck bool `json:"struck"`
}

// Code is what the runs reached of a controller that was built with go build -cover.
type Code struct {
	// Functions counts those of its reconcilers' packages.
	Functions int        `json:"functions"`
	Unreached []Function `json:"unreached,omitempty"`
	// Profile is for go tool cover.
	Profile []byte `json:"-"`
}

// Function is one in the controller's source.
type Function struct {
	Name string `json:"name"`
	// Place is its file, by import path, and its line.
	Place string `json:"place"`
}
