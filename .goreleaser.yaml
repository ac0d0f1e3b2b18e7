version: 2
project_name: reconverge

builds:
  - main: ./cmd/reconverge
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    env: [CGO_ENABLED=0]
    # --version prints the tag that -buildvcs stamps, as it prints the module's version after go install.
    flags: [-trimpath, -buildvcs=true]
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    files: [LICENSE, README.md, docs/*, examples/**/*]

checksum:
  name_template: checksums.txt

release:
  draft: true
  github:
    owner: reconverge
    name: reconverge
