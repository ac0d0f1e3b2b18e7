version: "2"
run:
  timeout: 20m
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, ginkgolinter, misspell, nolintlint, unconvert, unparam]
  exclusions:
    generated: strict
    presets: [std-error-handling]
  settings:
    staticcheck:
      dot-import-whitelist: [github.com/onsi/ginkgo/v2, github.com/onsi/gomega, github.com/onsi/gomega/gstruct]
formatters:
  enable: [gofmt]
