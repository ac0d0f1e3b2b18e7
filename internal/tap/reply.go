package tap

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const injectedMessage = "injected by reconverge"

var errReplyTooLarge = errors.New("a reply is larger than 256 MiB")

// bufferedBody is a reply that has arrived whole.
type bufferedBody struct {
	*bytes.Reader
	data []byte
}

func (bufferedBody) Close() error { return nil }

func buffer(reply *http.Response) error {
	defer reply.Body.Close()
	data, err := io.ReadAll(io.LimitReader(reply.Body, maxReplyBytes+1))
	if len(data) > maxReplyBytes {
		return errReplyTooLarge
	}
	reply.Body = bufferedBody{bytes.NewReader(data), data}
	reply.ContentLength = int64(len(data))
	return err
}

// readReply reads the object in a reply, and leaves the reply as it is.
func readReply(reply *http.Response) metadata {
	body, _ := reply.Body.(bufferedBody)
	if reply.Header.Get("Content-Encoding") != "gzip" {
		return readObject(body.data)
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(body.data))
	if err != nil {
		return metadata{}
	}
	data, _ := io.ReadAll(io.LimitReader(unzipped, maxReplyBytes))
	return readObject(data)
}

// failure is a Status with the reason that the API server gives for the code.
func failure(code int, message string) *metav1.Status {
	status := apierrors.NewGenericServerResponse(code, "", schema.GroupResource{}, "", "", 0, false).ErrStatus
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	status.Message, status.Details = message, nil
	switch code {
	case http.StatusGone:
		status.Reason = metav1.StatusReasonExpired
	case http.StatusRequestEntityTooLarge:
		status.Reason = metav1.StatusReasonRequestEntityTooLarge
	}
	return &status
}

// injectedReply is made so that clients do not retry it out of the reconciler's sight. client-go
// does that to a 429 or 5xx that has a Retry-After, and OkHttp to a 408 that has none.
func injectedReply(r *request, code int) *http.Response {
	status := failure(code, http.StatusText(code)+": "+injectedMessage)
	if r.resource.Resource != "" {
		status.Details = &metav1.StatusDetails{Group: r.resource.Group, Kind: r.resource.Resource, Name: r.Object.Name}
	}
	if code == http.StatusConflict && r.Verb == "create" && r.Subresource == "" {
		status.Reason = metav1.StatusReasonAlreadyExists
	}
	reply := statusReply(r.http, status)
	if code == http.StatusRequestTimeout {
		reply.Header.Set("Retry-After", "1")
	}
	return reply
}

// statusReply is in JSON, which every client reads.
func statusReply(request *http.Request, status *metav1.Status) *http.Response {
	data, _ := json.Marshal(status)
	code := int(status.Code)
	return &http.Response{
		StatusCode: code, Status: fmt.Sprintf("%d %s", code, http.StatusText(code)),
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: http.Header{"Content-Type": {jsonType}},
		Body:   bufferedBody{bytes.NewReader(data), data}, ContentLength: int64(len(data)),
		Request: request,
	}
}
