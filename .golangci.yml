version: "2"
run:
  timeout: 20m
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, ginkgolinter, misspell, nolintlint, unconvert, unparam]
  exclusions:
    generated: strict
    presets: [std-error-handling]
  settings:
    depguard:
      rules:
        controller-stands-alone:
          files: ["**/controller/**", "!$test"]
          deny:
            - pkg: github.com/reconverge/reconverge/internal
            - pkg: github.com/reconverge/reconverge/harness
            - pkg: github.com/reconverge/reconverge/chaos
            - pkg: github.com/reconverge/reconverge/fixtures
        harness-knows-no-subject:
          files: ["**/harness/**", "**/chaos/**", "**/reports/**", "**/internal/**", "!**/controller/**", "!**/fixtures/**", "!$test"]
          deny:
            - pkg: github.com/reconverge/reconverge/controller
            - pkg: github.com/reconverge/reconverge/fixtures
        only-programs-link-etcd:
          files: ["$all", "!**/cmd/**", "!**/internal/testkit/testenv/**", "!$test"]
          deny:
            - pkg: github.com/reconverge/reconverge/internal/cluster/etcd
        the-go-api-links-no-tool:
          files: ["$all", "!**/cmd/**", "!**/internal/cli/**", "!**/scenarios/**", "!**/bench/**", "!**/internal/cluster/kind/**", "!**/internal/run/chaosmesh/**", "!**/internal/kuttl/**", "!$test"]
          deny:
            - pkg: github.com/reconverge/reconverge/internal/cluster/kind
            - pkg: github.com/reconverge/reconverge/internal/run/chaosmesh
            - pkg: github.com/reconverge/reconverge/internal/kuttl
            - pkg: sigs.k8s.io/kind
            - pkg: github.com/chaos-mesh
            - pkg: github.com/kudobuilder
        planning-and-judging-are-pure:
          files: ["**/internal/plan/**", "**/internal/judge/**", "**/internal/model/**", "**/reports/**", "!$test"]
          deny:
            - pkg: github.com/reconverge/reconverge/internal/cluster
            - pkg: github.com/reconverge/reconverge/internal/run
            - pkg: github.com/reconverge/reconverge/internal/subject
            - pkg: github.com/reconverge/reconverge/internal/tap
    staticcheck:
      dot-import-whitelist: [github.com/onsi/ginkgo/v2, github.com/onsi/gomega, github.com/onsi/gomega/gstruct]
formatters:
  enable: [gofmt]
