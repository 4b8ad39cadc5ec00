# Builds every target and tests it on its own system. A version tag also publishes.
name: Release

on:
  push:
    branches: [main]
    tags: ['v*']
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUST: '1.95'
  # The specs that need no POSIX shell, file modes, database server, browser or compiler.
  PORTABLE_SPECS: >-
    canary.spec scrub.spec guard.spec __test__/leaks.spec shell.spec write-back.spec proxy.spec proxy-approvals proxy-config
    proxy-versions proxy-hub proxy-transparency

jobs:
  # zig links against glibc 2.17 and musl, which no runner has.
  build-linux:
    strategy:
      fail-fast: false
      matrix:
        platform: [linux-x64-gnu, linux-arm64-gnu, linux-x64-musl, linux-arm64-musl]
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 24
          package-manager-cache: false
      - uses: actions/setup-python@v6
        with:
          python-version: '3.13'
      - run: rustup toolchain install "$RUST" --profile minimal && rustup default "$RUST"
      - run: pip install ziglang==0.15.2 cargo-zigbuild==0.24.1
      - run: npm run build:cross ${{ matrix.platform }}
      - uses: actions/upload-artifact@v5
        with:
          name: binary-${{ matrix.platform }}
          path: npm/${{ matrix.platform }}/*.node
          if-no-files-found: error

  build-native:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: darwin-arm64, runner: macos-15 }
          - { platform: darwin-x64, runner: macos-15-intel }
          # A static C runtime spares users the Visual C++ redistributable.
          - { platform: win32-x64-msvc, runner: windows-2025, rustflags: -C target-feature=+crt-static }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    env:
      CARGO_PROFILE_RELEASE_STRIP: symbols
      MACOSX_DEPLOYMENT_TARGET: '13.0'
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 24
          package-manager-cache: false
      - run: rustup toolchain install "$RUST" --profile minimal && rustup default "$RUST"
      - run: npm run setup
        env:
          RUSTFLAGS: ${{ matrix.rustflags }}
      - run: cargo test --locked
      - uses: actions/upload-artifact@v5
        with:
          name: binary-${{ matrix.platform }}
          path: '*.node'
          if-no-files-found: error

  # The loader and the typings come out of a build of the crate, and are the same for every target.
  build-scripts:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 24
          package-manager-cache: false
      - run: rustup toolchain install "$RUST" --profile minimal && rustup default "$RUST"
      - run: npm run setup && git diff --exit-code
      - uses: actions/upload-artifact@v5
        with:
          name: scripts
          path: |
            dist
            binding.cjs
            binding.d.cts
            index.d.cts
          if-no-files-found: error

  test:
    needs: [build-linux, build-native, build-scripts]
    strategy:
      fail-fast: false
      matrix:
        node: [20, 24]
        system:
          - { platform: linux-x64-gnu, runner: ubuntu-24.04, posix: true }
          - { platform: linux-arm64-gnu, runner: ubuntu-24.04-arm, posix: true }
          - { platform: linux-x64-musl, runner: ubuntu-24.04, alpine: true }
          - { platform: linux-arm64-musl, runner: ubuntu-24.04-arm, alpine: true }
          - { platform: darwin-arm64, runner: macos-15, posix: true }
          - { platform: darwin-x64, runner: macos-15-intel, posix: true }
          - { platform: win32-x64-msvc, runner: windows-2025 }
    name: test (${{ matrix.system.platform }}, Node ${{ matrix.node }})
    runs-on: ${{ matrix.system.runner }}
    timeout-minutes: 45
    env:
      COMMANDS: >-
        node npm/exercise.cjs cofferdam.${{ matrix.system.platform }}.node && npm ci --ignore-scripts &&
        npx vitest run $PORTABLE_SPECS ${{ matrix.system.posix && 'cli.spec init.spec inspect.spec slow/install.spec dsh.spec' || '' }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: ${{ matrix.node }}
      - uses: actions/download-artifact@v6
        with:
          name: scripts
      - uses: actions/download-artifact@v6
        with:
          name: binary-${{ matrix.system.platform }}
      - if: ${{ !matrix.system.alpine }}
        run: eval "$COMMANDS"
      - if: ${{ matrix.system.alpine }}
        run: >-
          docker run --rm --init --env PORTABLE_SPECS --volume "$PWD:/cofferdam" --workdir /cofferdam
          node:${{ matrix.node }}-alpine sh -c "apk add bash coreutils curl findutils git grep && $COMMANDS"

  publish:
    if: github.ref_type == 'tag' && github.event_name == 'push'
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    environment: npm
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 24
          package-manager-cache: false
      - uses: actions/download-artifact@v6
        with:
          name: scripts
      - uses: actions/download-artifact@v6
        with:
          pattern: binary-*
          path: ${{ runner.temp }}/binaries
      - run: npm ci --ignore-scripts
      # Trusted publishing: npm 11.5.1 and later log in with this job's identity, and add the provenance.
      - run: npm/publish.sh "$RUNNER_TEMP/binaries"
