name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95.0"

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - name: Allow user namespaces, in which the real clients run
        if: runner.os == 'Linux'
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: scripts/test

  lint:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - name: Put Homebrew on the PATH, for actionlint
        run: echo /home/linuxbrew/.linuxbrew/bin >>"$GITHUB_PATH"
      - run: scripts/lint

  packages:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: scripts/release x86_64-unknown-linux-gnu aarch64-apple-darwin
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: dist/

  # The macOS binary is built on Linux, so this is the only job that runs those very bytes.
  try-packages:
    needs: packages
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, platform: linux-x64 }
          - { os: macos-15, platform: darwin-arm64 }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 10
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: packages
          path: dist
      - run: npm install --global ./dist/wasmhook-[0-9]*.tgz ./dist/wasmhook-${{ matrix.platform }}-*.tgz
      - run: wasmhook init --agent claude && wasmhook doctor --agent claude
