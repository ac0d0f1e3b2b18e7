.PHONY: kuttl

kuttl: build ## The suites in scenarios/kuttl, with the real kuttl and with Reconverge
	go test ./scenarios/kuttl $(GINKGO) -ginkgo.label-filter='kuttl$(if $(ONLY), && ($(ONLY)))'
