package tap

import "slices"

// cacheLists tells an informer's list from a lookup, where the request does not: many
// informers name no resourceVersion. The list that came last before a watch of its scope filled a
// cache, and so does a like one later, while its client has no such watch.
type cacheLists struct {
	// latest holds the page size of the last list of each scope that its client does not watch.
	latest map[scope]string
	known  map[listShape]bool
}

// listShape is what a client's lists for one cache have in common, in every replica and after every restart.
type listShape struct {
	scope
	limit string
}

func shapeOf(s scope, limit string) listShape {
	s.client = ""
	return listShape{s, limit}
}

// fillsCache is told of each list as it begins.
func (t *Tap) fillsCache(r *request) bool {
	s, limit := r.scope(), r.query.Get("limit")
	switch {
	case r.query.Get("continue") != "":
		return true
	case r.query.Get("resourceVersion") == "0" && limit == "":
		// fabric8 begins so, and after a 410 names neither. client-go begins with a limit.
		t.cacheLists.latest[s] = limit
		return true
	case r.FillsCache:
		delete(t.cacheLists.latest, s)
		return true
	case limit != "" && t.indexAwaited(s) >= 0:
		return true // After a 410, client-go too names no resourceVersion.
	case slices.ContainsFunc(t.watches, func(w *watch) bool { return w.scope() == s }):
		return false
	}
	t.cacheLists.latest[s] = limit
	return t.cacheLists.known[shapeOf(s, limit)]
}

// noteWatch is told of each watch as it opens.
func (c cacheLists) noteWatch(r *request) {
	if limit, listed := c.latest[r.scope()]; listed && !r.StreamsList {
		c.known[shapeOf(r.scope(), limit)] = true
	}
	delete(c.latest, r.scope())
}
