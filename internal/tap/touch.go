package tap

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"k8s.io/apimachinery/pkg/types"
)

// touchPatch adds a field manager and changes no field, so that a controller has nothing to hand on to a child.
const touchPatch = `[{"op": "add", "path": "/metadata/managedFields/-", "value": {"manager": "other-writer-%s", "operation": "Update",
	"apiVersion": %q, "fieldsType": "FieldsV1", "fieldsV1": {"f:metadata": {"f:annotations": {"f:other-writer": {}}}}}}]`

// touch writes to the request's object as somebody else, and reports whether the server took that.
func (e *exchange) touch() bool {
	address := url.URL{Path: strings.TrimSuffix(e.http.URL.Path, "/"+e.Subresource)}
	retarget(&address, e.tap.upstream.url)
	patch := fmt.Sprintf(touchPatch, rand.Text(), e.resource.GroupVersion())
	request, err := http.NewRequestWithContext(e.tap.life, http.MethodPatch, address.String(), strings.NewReader(patch))
	if err != nil {
		return false
	}
	request.Header.Set("Content-Type", string(types.JSONPatchType))
	reply, err := e.tap.upstream.own.RoundTrip(request)
	if err != nil || buffer(reply) != nil || reply.StatusCode != http.StatusOK {
		return false
	}
	e.tap.options.Wrote(e.Object, readReply(reply).revision)
	return true
}
