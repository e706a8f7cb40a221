name: check
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  # Together the parts are the whole of `go run ./tools check`. A test in tools/internal/check keeps that true.
  part:
    name: ${{ matrix.name }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - name: lint
            args: --only modules,generated,lint-go,lint-js,lint-workflows
          - name: unit
            args: --only unit-js,unit
          - name: new git
            args: --only new-git
          - name: faults
            args: --only faults
          - name: e2e (demo)
            args: --only e2e --suite demo
          - name: e2e (fleetmind)
            args: --only e2e --suite fleetmind
          - name: e2e (runtimes)
            args: --only e2e --suite runtimes
          - name: e2e (packages)
            args: --only e2e --suite packages
          - name: e2e (other plugins)
            args: --only e2e --suite spawnagent,headcrab,bridge
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/setup
      - run: go run ./tools check ${{ matrix.args }}

  # We cannot run macOS ourselves, so this job is the first that does. It is not among those that `check` requires.
  macos:
    runs-on: macos-latest
    timeout-minutes: 30
    env:
      AWS_EC2_METADATA_DISABLED: "true"
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/setup
      - run: go test -race -count=1 ./tools/verify/sandbox/...
      - run: go run ./tools demo
        if: ${{ !cancelled() }}

  # One status for a branch's protection to require. A skipped job would count as passed, hence always().
  check:
    if: always()
    needs: part
    runs-on: ubuntu-latest
    timeout-minutes: 5
    steps:
      - run: test "$RESULT" = success
        env:
          RESULT: ${{ needs.part.result }}
