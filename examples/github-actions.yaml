# Explores a controller in four shards, and judges the merged report.
# Copy to .github/workflows/ in a project that has a reconverge.yaml.
name: reconverge

on:
  pull_request:

permissions:
  contents: read

env:
  # Put a tag or a commit in place of latest, so that every job plans alike.
  RECONVERGE: github.com/reconverge/reconverge/cmd/reconverge@latest

jobs:
  shard:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        shard: [0, 1, 2, 3]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: stable
      - run: go install "$RECONVERGE"
      - run: make build
      - name: Explore
        env:
          SHARD: ${{ strategy.job-index }}/${{ strategy.job-total }}
        # Findings (1) and inconclusive runs (3) are for the merge to report.
        run: reconverge explore --shard "$SHARD" --out out || case $? in 1 | 3) ;; *) exit 1 ;; esac
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ strategy.job-index }}
          path: out
          overwrite: true
          retention-days: 1

  merge:
    needs: shard
    # After a shard has broken, the merge names it as missing.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - run: go install "$RECONVERGE"
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      - run: reconverge report merge shards/* --out report
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: report
          path: report
          overwrite: true
