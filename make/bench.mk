BASELINE = 151c40a

.PHONY: bench bench-orders bench-explore bench-pods

bench: bench-orders bench-explore bench-pods

bench-orders: build ## The same orders with kuttl and with Reconverge; ALL=1 adds all 5,040 in simulation
	go build -o bin/ ./bench/...
	go test ./internal/tap -run '^$$' -bench Get
	bin/bench $(if $(ALL),-all) $(if $(ORDERS),-orders $(ORDERS))

bench-explore: build ## Whole explorations, against those of BASELINE; CASES narrows them
	go build -o bin/ ./bench
	source=$$(mktemp -d) && trap 'rm -rf "$$source"' EXIT && git archive $(BASELINE) | tar -x -C "$$source" && \
	  go build -C "$$source" -o "$(CURDIR)/bin/$(BASELINE)/" ./cmd/reconverge
	bin/bench -explore bin/$(BASELINE)/reconverge -cases '$(CASES)'

bench-pods: build ## One run with three Pods: marked ready, simulated, and on kind if there is an engine
	go build -o bin/ ./bench/pods
	$(ON_KIND) bin/pods
