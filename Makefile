# Ginkgo's own limit is an hour, which a soak outlasts.
GINKGO := -count=1 -v -timeout=0 -ginkgo.timeout=24h -ginkgo.silence-skips
UNIT_PACKAGES = $(shell go list ./... | grep -v /scenarios)

CONCURRENT_PACKAGES = ./internal/tap/... ./internal/cluster ./internal/proc ./internal/run
RELEASES = 151c40a 91e3373

.PHONY: build test race race-build compatible conformance soak lint generate clean

build: ## The harness, the reference controller and the specimens
	go build -o bin/ ./cmd/... ./fixtures/cmd/...

# The slow suites mostly wait, so more of them run at once than there are cores.
test: build ## Every test but the conformance suite
	go test -p 4 -timeout=30m $(UNIT_PACKAGES)
	go test ./scenarios/matrix $(GINKGO) -ginkgo.label-filter=sample

# Of the campaign's slow tests, those that explore have the most runs at once.
race: ## The tests of the concurrent packages, with the race detector
	go test -race -timeout=30m $(CONCURRENT_PACKAGES)
	go test -race -timeout=30m ./internal/campaign -ginkgo.focus='A plan that is cut short|most of them live'

race-build:
	go test -race -c -o /dev/null $(CONCURRENT_PACKAGES) ./internal/campaign

compatible: ## The exported Go API against each release's
	for release in $(RELEASES); do hack/apidiff $$release || exit; done

conformance: build ## Every scenario once; reports go to out/conformance
	go test -p 1 ./scenarios/... $(GINKGO) -ginkgo.label-filter='conformance$(if $(ONLY), && ($(ONLY)))'

soak: build ## The conformance suite many times over, also on a busy machine, and the whole matrix
	go test -p 1 ./scenarios/... $(GINKGO) -ginkgo.label-filter='soak$(if $(ONLY), && ($(ONLY)))'

lint: lint-scripts ## Needs golangci-lint on PATH
	@unformatted=$$(gofmt -l .); test -z "$$unformatted" || { echo "Not formatted:"; echo "$$unformatted"; exit 1; }
	go mod tidy -diff
	go vet ./...
	golangci-lint run ./...

generate: ## CRDs, RBAC, the public types and the scenario schema
	go generate ./...

clean:
	rm -rf bin out dist

include $(wildcard make/*.mk)
