package tap

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"k8s.io/apimachinery/pkg/util/sets"
	apirequest "k8s.io/apiserver/pkg/endpoints/request"

	"github.com/reconverge/reconverge/internal/model/chaos"
	"github.com/reconverge/reconverge/internal/model/object"
	"github.com/reconverge/reconverge/internal/tap/inject"
)

// request is a request of the controller, and what it means.
type request struct {
	inject.Call
	client string
	// http is the tap's own copy.
	http  *http.Request
	query url.Values
	// resource is empty for discovery and for an external system.
	resource schema.GroupVersionResource
	// collection is the path that lists the resource.
	collection string
	dryRun     bool
	// command is what a pods/exec runs.
	command string
}

var requestInfos = apirequest.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}

// parseRequest reads a request as the API server does. What is about no resource counts as discovery.
func parseRequest(original *http.Request, kindOf func(schema.GroupResource) (string, bool)) *request {
	r := &request{http: original.Clone(original.Context()), query: original.URL.Query()}
	r.Verb, r.Object.Kind, r.Path = "get", chaos.Discovery, original.URL.Path
	info, err := requestInfos.NewRequestInfo(original)
	if err != nil || !info.IsResourceRequest {
		return r
	}
	r.resource = schema.GroupVersionResource{Group: info.APIGroup, Version: info.APIVersion, Resource: info.Resource}
	r.collection = path.Join("/", info.APIPrefix, info.APIGroup, info.APIVersion, info.Resource)
	kind, _ := kindOf(r.resource.GroupResource())
	r.Verb, r.Subresource, r.Object = cmp.Or(info.Verb, "get"), info.Subresource, object.Key{Group: info.APIGroup, Kind: cmp.Or(kind, info.Resource)}
	// For the sake of RBAC, the server also takes a name from a field selector, and puts a Namespace inside itself.
	if len(info.Parts) > 1 {
		r.Object.Name = info.Name
	}
	if info.Resource != "namespaces" {
		r.Object.Namespace = info.Namespace
	}
	switch {
	case info.APIGroup == "authentication.k8s.io" || info.APIGroup == "authorization.k8s.io":
		r.Verb = "get" // A review is posted, but stores nothing.
	case r.Object.IsCore("Pod") && r.Subresource == "exec":
		// It is a POST over SPDY and a GET over WebSocket, and the same act.
		r.Verb, r.command = "create", strings.Join(r.query["command"], " ")
	case r.Verb == "watch":
		r.StreamsList = r.flag("sendInitialEvents")
	case r.Verb == "list":
		r.FillsCache = r.query.Get("resourceVersion")+r.query.Get("continue") != ""
	}
	r.dryRun = r.IsWrite() && r.query.Has("dryRun")
	return r
}

// flag reads a boolean parameter as the API server does.
func (r *request) flag(name string) bool {
	return r.query.Has(name) && r.query.Get(name) != "0" && !strings.EqualFold(r.query.Get(name), "false")
}

// readBody buffers the body, so that a write can outlive its sender, and takes from it what the path lacks.
func (r *request) readBody() (fits bool, err error) {
	if r.http.Body == nil {
		return true, nil
	}
	defer r.http.Body.Close()
	body, err := io.ReadAll(io.LimitReader(r.http.Body, maxRequestBytes+1))
	if err != nil || len(body) > maxRequestBytes {
		return false, err
	}
	r.http.GetBody = func() (io.ReadCloser, error) {
		if len(body) == 0 {
			return http.NoBody, nil
		}
		return io.NopCloser(bytes.NewReader(body)), nil
	}
	r.http.Body, _ = r.http.GetBody()
	r.http.ContentLength, r.http.TransferEncoding = int64(len(body)), nil
	switch {
	case r.Verb == "create" && r.Object.Name == "":
		sent := readSentObject(body)
		if r.Object.Name = sent.name; sent.name == "" {
			r.GenerateName = sent.generateName
		}
	case strings.HasPrefix(r.Verb, "delete"):
		r.dryRun = r.dryRun || isDryDelete(body)
	}
	return true, nil
}

// isOpenEnded reports whether the reply may go on for ever, although it is not a watch that the tap can read.
func (r *request) isOpenEnded() bool {
	return r.http.Header.Get("Upgrade") != "" ||
		slices.Contains([]string{"log", "exec", "attach", "portforward", "proxy"}, r.Subresource)
}

// clientRetries reports whether the client's library repeats a request after a 5xx, many times and unasked.
// Only its name tells: on the wire, its retry looks like a reconciler's.
func (r *request) clientRetries() bool {
	return strings.HasPrefix(r.http.UserAgent(), "fabric8-kubernetes-client/")
}

// stores reports whether the request may change the cluster's state.
func (r *request) stores() bool {
	isEvent := r.Object.IsBookkeeping() && r.Object.Kind == "Event"
	return r.External == "" && r.IsWrite() && !r.dryRun && !isEvent && !r.isOpenEnded()
}

// scope is what a list and the watch that follows it have in common.
type scope struct {
	client         string
	collection     object.Key
	labels, fields string
}

func (r *request) scope() scope {
	return scope{r.client, r.Object, r.query.Get("labelSelector"), r.query.Get("fieldSelector")}
}
