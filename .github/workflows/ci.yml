name: CI

on:
  push:
    branches: [main]
  pull_request:
  # The current compilers and libraries change without a commit here.
  schedule:
    - cron: "17 4 * * 1"

permissions:
  contents: read

jobs:
  check:
    name: ${{ matrix.command }}
    strategy:
      fail-fast: false
      matrix:
        command:
          - .ci/run
          - scripts/test clang
          - scripts/test gcc-current
          - scripts/test clang-current
          - scripts/coverage
    runs-on: ubuntu-latest
    timeout-minutes: 60
    container:
      image: debian:12
      # Docker's default profile refuses io_uring, which would leave that driver untested.
      options: --init --security-opt seccomp=unconfined
    steps:
      - name: Install git
        run: |
          apt-get update -q
          apt-get install -qy --no-install-recommends ca-certificates git
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v5
      - if: contains(matrix.command, 'gcc-current')
        uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: ${{ matrix.command }}
