.PHONY: bench

bench: build ## The same orders with kuttl and with Reconverge; ALL=1 adds all 5,040 in simulation
	go build -o bin/ ./bench/...
	go test ./internal/tap -run '^$$' -bench Get
	bin/bench $(if $(ALL),-all) $(if $(ORDERS),-orders $(ORDERS))
