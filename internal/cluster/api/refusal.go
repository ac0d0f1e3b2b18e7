package api

import (
	"errors"
	"net/http"
	"regexp"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// tooLarge matches what etcd and its client say of an object over their limits.
var tooLarge = regexp.MustCompile(`etcdserver: request is too large|message larger than max`)

var unknownField = regexp.MustCompile(`strict decoding error: .*$`)

// asRefusal gives its true status to a refusal that the API server passes on from its storage as an internal error.
func asRefusal(err error) error {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if ok && status.Status().Code == http.StatusInternalServerError && tooLarge.MatchString(status.Error()) {
		return apierrors.NewRequestEntityTooLargeError("the server cannot store it: " + status.Error())
	}
	// The refusal of a patch quotes the whole object before it names the field.
	if ok && apierrors.IsInvalid(err) {
		if cause := unknownField.FindString(status.ErrStatus.Message); cause != "" {
			return apierrors.NewBadRequest(cause)
		}
	}
	return err
}
