.PHONY: bench bench-pods

bench: build ## The same orders with kuttl and with Reconverge; ALL=1 adds all 5,040 in simulation
	go build -o bin/ ./bench/...
	go test ./internal/tap -run '^$$' -bench Get
	bin/bench $(if $(ALL),-all) $(if $(ORDERS),-orders $(ORDERS))
	$(MAKE) bench-pods

bench-pods: build ## One run with three Pods: marked ready, simulated, and on kind if there is an engine
	go build -o bin/ ./bench/pods
	$(ON_KIND) bin/pods
