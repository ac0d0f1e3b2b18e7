# Explores a controller in four shards, and judges the merged report.
# Copy to .github/workflows/ in a project that has a reconverge.yaml, and put a tag or a commit in place of main.
name: reconverge

on:
  pull_request:

permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        shard: [0, 1, 2, 3]
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with:
          go-version-file: go.mod
      - uses: reconverge/reconverge@main
        with:
          shard: ${{ strategy.job-index }}/${{ strategy.job-total }}

  merge:
    needs: shard
    # After a shard has broken, the merge names it as missing.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: reconverge/reconverge@main
        with:
          merge: true
