package chaos

import (
	"cmp"
	"net/http"
	"strconv"
)

// Error answers with Fault.Status and does not forward the request.
const Error Type = "error"

var errorFault = Definition{
	Type:    Error,
	Words:   statusWords,
	Trigger: beforeRequest("Error on"),
	Check:   takes("status"),
	Request: &Request{Hits: AnyRequest, Fails: true},
}

// StatusCode is the HTTP status with which the fault answers.
func (f Fault) StatusCode() int { return cmp.Or(f.Status, http.StatusInternalServerError) }

func statusWords(f Fault) string { return strconv.Itoa(f.StatusCode()) + " on" }
