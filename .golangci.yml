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
          files: ["$all", "!**/cmd/**", "!**/internal/cli/**", "!**/scenarios/**", "!**/bench/**", "!**/internal/cluster/kind/**", "!**/internal/run/chaosmesh/**", "!**/internal/input/kuttl/**", "!**/internal/testkit/kindsuite/**", "!$test"]
          deny:
            - pkg: github.com/reconverge/reconverge/internal/cluster/kind
            - pkg: github.com/reconverge/reconverge/internal/run/chaosmesh
            - pkg: github.com/reconverge/reconverge/internal/input/kuttl
            - pkg: github.com/reconverge/reconverge/internal/cli
            - pkg: sigs.k8s.io/kind
            - pkg: github.com/chaos-mesh
            - pkg: github.com/kudobuilder
        only-the-command-links-helm:
          files: ["$all", "!**/cmd/reconverge/**", "!**/internal/input/chart/**", "!$test"]
          deny:
            - pkg: github.com/reconverge/reconverge/internal/input/chart
            - pkg: helm.sh/helm
        helm-only-renders:
          files: ["$all"]
          deny:
            - pkg: helm.sh/helm/v4/pkg/action
            - pkg: helm.sh/helm/v4/pkg/kube
            - pkg: helm.sh/helm/v4/pkg/cli
        # The table in docs/architecture.md.
        model:
          files: ["**/internal/model/**", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/reconverge/reconverge/}]
          allow:
            - github.com/reconverge/reconverge/internal/model
        proc:
          files: ["**/internal/proc/**", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/reconverge/reconverge/}]
          allow:
            - github.com/reconverge/reconverge/internal/proc
        clock:
          files: ["**/internal/clock/**", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/reconverge/reconverge/}]
          allow:
            - github.com/reconverge/reconverge/internal/clock
            - github.com/reconverge/reconverge/internal/proc
        input:
          files: ["**/internal/input/**", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/reconverge/reconverge/}]
          allow:
            - github.com/reconverge/reconverge/internal/input
            - github.com/reconverge/reconverge/internal/model
        plan:
          files: ["**/internal/plan/**", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/reconverge/reconverge/}]
          allow:
            - github.com/reconverge/reconverge/internal/plan
            - github.com/reconverge/reconverge/internal/model
        judge:
          files: ["**/internal/judge/**", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/reconverge/reconverge/}]
          allow:
            - github.com/reconverge/reconverge/internal/judge
            - github.com/reconverge/reconverge/internal/model
        cluster:
          files: ["**/internal/cluster/**", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/reconverge/reconverge/}]
          allow:
            - github.com/reconverge/reconverge/internal/cluster
            - github.com/reconverge/reconverge/internal/model
            - github.com/reconverge/reconverge/internal/clock
            - github.com/reconverge/reconverge/internal/proc
        tap:
          files: ["**/internal/tap/**", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/reconverge/reconverge/}]
          allow:
            - github.com/reconverge/reconverge/internal/tap
            - github.com/reconverge/reconverge/internal/model
            - github.com/reconverge/reconverge/internal/proc
            - github.com/reconverge/reconverge/internal/cluster
        subject:
          files: ["**/internal/subject/**", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/reconverge/reconverge/}]
          allow:
            - github.com/reconverge/reconverge/internal/subject
            - github.com/reconverge/reconverge/internal/model
            - github.com/reconverge/reconverge/internal/clock
            - github.com/reconverge/reconverge/internal/proc
            - github.com/reconverge/reconverge/internal/cluster
            - github.com/reconverge/reconverge/internal/tap
        run:
          files: ["**/internal/run/**", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/reconverge/reconverge/}]
          allow:
            - github.com/reconverge/reconverge/internal/run
            - github.com/reconverge/reconverge/internal/model
            - github.com/reconverge/reconverge/internal/clock
            - github.com/reconverge/reconverge/internal/proc
            - github.com/reconverge/reconverge/internal/judge
            - github.com/reconverge/reconverge/internal/cluster
            - github.com/reconverge/reconverge/internal/tap
            - github.com/reconverge/reconverge/internal/subject
        the-engine-knows-no-public-package:
          files: ["**/internal/campaign/**", "**/internal/cli/**", "!$test"]
          deny:
            - pkg: github.com/reconverge/reconverge/harness
            - pkg: github.com/reconverge/reconverge/chaos
        reports:
          files: ["**/reports/**", "!$test"]
          list-mode: lax
          deny: [{pkg: github.com/reconverge/reconverge/}]
          allow:
            - github.com/reconverge/reconverge/reports
            - github.com/reconverge/reconverge/internal/model
    staticcheck:
      dot-import-whitelist: [github.com/onsi/ginkgo/v2, github.com/onsi/gomega, github.com/onsi/gomega/gstruct]
formatters:
  enable: [gofmt]
