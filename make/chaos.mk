.PHONY: chaos

# The first line fetches the modules while there is still a network.
chaos: build ## Chaos Mesh's experiments on kind; RECONVERGE_KIND_CLUSTER names a cluster in which it already runs
	go list -deps -test ./scenarios/chaos >/dev/null
	$(ON_KIND) go test ./scenarios/chaos $(GINKGO) -ginkgo.label-filter='chaos$(if $(ONLY), && ($(ONLY)))'
