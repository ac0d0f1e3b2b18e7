# With OFFLINE=1 a command runs with no network, on a node image that is built here.
ON_KIND = $(if $(filter-out 0,$(OFFLINE)),hack/offline)

.PHONY: conformance-kind node-image

# The first line fetches the modules while there is still a network.
conformance-kind: build ## The scenarios on kind; needs Docker or podman
	go list -deps -test ./scenarios/kind >/dev/null
	$(ON_KIND) go test ./scenarios/kind $(GINKGO) -ginkgo.label-filter='kind$(if $(ONLY), && ($(ONLY)))'

node-image: ## The node image that hack/offline uses
	hack/node-image
