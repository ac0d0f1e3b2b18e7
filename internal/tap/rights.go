package tap

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/reconverge/reconverge/internal/model/rights"
)

// role follows how the controller fares under its own role. The tap's mu guards it.
type role struct {
	used map[rights.Right]bool
	// waived says that what the role refuses is let through, and granted is what has been.
	waived  bool
	granted []rights.Denial
}

// User is whom the controller acts as, or "" if it has no role of its own.
func (t *Tap) User() string { return t.options.Impersonate }

// UsedRights returns those that the controller's requests have needed.
func (t *Tap) UsedRights() []rights.Right {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Collect(maps.Keys(t.role.used))
}

// WaiveRole has the administrator make, from now on, each request that the controller's role refuses. It is an experiment, and no fault.
func (t *Tap) WaiveRole() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.role.waived = true
}

// Granted returns what has been let through since WaiveRole.
func (t *Tap) Granted() []rights.Denial {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.role.granted)
}

// forwardUnderRole is forward for a controller that has a role.
func (e *exchange) forwardUnderRole() (*http.Response, error) {
	reply, err := e.forward()
	if err != nil || e.tap.User() == "" || e.resource.Resource == "" || hasOwnToken(e.http) {
		return reply, err
	}
	if reply.StatusCode != http.StatusForbidden {
		e.noteUse(reply.StatusCode)
		return reply, nil
	}
	if denial, denied := rights.Denied(readReply(reply).message); !denied || !e.tap.grants(denial) {
		return reply, nil
	}
	reply.Body.Close()
	if e.http.GetBody != nil {
		e.http.Body, _ = e.http.GetBody()
	}
	e.http.Header.Set(asAdministrator, e.tap.upstream.secret)
	return e.forward()
}

func (t *Tap) grants(denial rights.Denial) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.role.waived && denial.User == t.User() {
		t.role.granted = append(t.role.granted, denial)
		return true
	}
	return false
}

// noteUse also counts the verbs that the same request needs with another client or server.
func (e *exchange) noteUse(status int) {
	verbs := []string{e.Verb}
	switch {
	case e.StreamsList:
		verbs = append(verbs, "list")
	case e.Subresource == "exec":
		verbs = append(verbs, "get")
	case status == http.StatusCreated:
		verbs = append(verbs, "create") // An apply, an update or a review.
	}
	e.tap.mu.Lock()
	defer e.tap.mu.Unlock()
	if e.tap.role.used == nil {
		e.tap.role.used = map[rights.Right]bool{}
	}
	for _, verb := range verbs {
		e.tap.role.used[rights.Right{Verb: verb, Group: e.resource.Group, Resource: strings.TrimSuffix(e.resource.Resource+"/"+e.Subresource, "/")}] = true
	}
}
