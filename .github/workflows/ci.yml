name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup toolchain install 1.95 --component clippy,rustfmt && rustup default 1.95
      # Ubuntu withholds user namespaces, which the shell's sandbox and Chromium's are built on.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  install:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: rustup toolchain install 1.95 && rustup default 1.95
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: make check-install

  # The end-to-end tests need Linux. Elsewhere, everything is built and the portable tests run.
  others:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 && rustup default 1.95
      - run: cargo build --locked -p gantry-cli --all-features
      - run: cargo test --locked -p gantry-spec -p gantry-view -p gantry-runtime --lib
      - run: make demo
        if: runner.os == 'macOS'
