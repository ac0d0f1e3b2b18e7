package tap

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/transport"
)

// revision returns the present revision of the storage behind a collection, or 0 if it cannot be read.
func (u *upstream) revision(ctx context.Context, collection string) uint64 {
	var list struct{ Metadata metav1.ListMeta }
	if _, err := u.ask(ctx, u.own, url.URL{Path: collection, RawQuery: "limit=1"}, nil, &list); err != nil {
		return 0
	}
	return parseRevision(list.Metadata.ResourceVersion)
}

// accepts reports whether the API server knows whose a token is.
func (u *upstream) accepts(ctx context.Context, token string) bool {
	code, _ := u.ask(ctx, transport.NewBearerAuthRoundTripper(token, u.bearer.single), url.URL{Path: "/api"}, nil, new(any))
	return code == http.StatusOK || code == http.StatusForbidden
}

// allows reports whether the controller has a right.
func (u *upstream) allows(ctx context.Context, right authorizationv1.ResourceAttributes) (bool, error) {
	review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &right}}
	question, err := json.Marshal(review)
	if err == nil {
		_, err = u.ask(ctx, u.subject.single, url.URL{Path: "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"}, question, review)
	}
	return review.Status.Allowed, err
}

// ask makes a request of the tap's own: a GET, or the POST of a question.
func (u *upstream) ask(ctx context.Context, via http.RoundTripper, address url.URL, question []byte, answer any) (code int, err error) {
	ctx, cancel := context.WithTimeout(ctx, reopenPatience)
	defer cancel()
	method := http.MethodGet
	if question != nil {
		method = http.MethodPost
	}
	retarget(&address, u.url)
	request, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(question))
	if err != nil {
		return 0, err
	}
	request.Header = http.Header{"User-Agent": {"reconverge"}, "Content-Type": {jsonType}}
	reply, err := via.RoundTrip(request)
	if err != nil {
		return 0, err
	}
	defer reply.Body.Close()
	if reply.StatusCode >= http.StatusBadRequest {
		return reply.StatusCode, fmt.Errorf("%s %s: %s", method, address.Path, reply.Status)
	}
	return reply.StatusCode, json.NewDecoder(reply.Body).Decode(answer)
}
