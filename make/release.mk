PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
FUZZ_TIME ?= 30s

.PHONY: cross lint-scripts fuzz soak-program

cross: ## The program for every released platform, built as .goreleaser.yaml builds it
	for platform in $(PLATFORMS); do \
	  CGO_ENABLED=0 GOOS=$${platform%/*} GOARCH=$${platform#*/} \
	    go build -trimpath -buildvcs=true -ldflags='-s -w' -o "dist/$$platform/" ./cmd/reconverge || exit; \
	done

lint-scripts: ## Needs shellcheck and actionlint on PATH
	shellcheck .ci/run $$(grep -rlE '^#!.*sh$$' hack)
	hack/lint-action

fuzz: ## The scenario loader and the tap's framing, each for FUZZ_TIME on one worker
	go test ./internal/input/scenariofile -run '^$$' -fuzz '^FuzzLoad$$' -fuzztime $(FUZZ_TIME) -parallel 1
	go test ./internal/tap -run '^$$' -fuzz '^FuzzFraming$$' -fuzztime $(FUZZ_TIME) -parallel 1

soak-program: ## The slow tests of the program: large scenarios, a cold cache, shards of an exploration
	go test ./cmd/reconverge $(GINKGO) -ginkgo.label-filter=soak
