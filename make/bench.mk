BASELINE = 91e3373

.PHONY: bench bench-orders bench-baseline bench-findings bench-explore bench-pods

bench: bench-findings bench-orders bench-explore bench-pods

bench-orders: build ## The same orders with kuttl and with Reconverge; ALL=1 adds all 5,040 in simulation
	go build -o bin/ ./bench/...
	go test ./internal/tap -run '^$$' -bench Get
	bin/bench $(if $(ALL),-all) $(if $(ORDERS),-orders $(ORDERS))

bench-baseline: build
	go build -o bin/ ./bench
	source=$$(mktemp -d) && trap 'rm -rf "$$source"' EXIT && git archive $(BASELINE) | tar -x -C "$$source" && \
	  go build -C "$$source" -o "$(CURDIR)/bin/$(BASELINE)/" ./cmd/reconverge

bench-findings: bench-baseline ## The time to a first finding and of its replay, against BASELINE
	bin/bench -findings bin/$(BASELINE)/reconverge

bench-explore: bench-baseline ## Whole explorations, against those of BASELINE; CASES narrows them
	bin/bench -explore bin/$(BASELINE)/reconverge -cases '$(CASES)'

bench-pods: build ## One run with three Pods: marked ready, simulated, and on kind if there is an engine
	go build -o bin/ ./bench/pods
	$(ON_KIND) bin/pods
