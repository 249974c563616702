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
    container:
      image: golang:1.26-bookworm
      # The tests make namespaces and trace their own children.
      options: --privileged --init
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
      - run: bash .ci/run

  others:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v6
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      # The tests run under this repository's own action. With CI empty, those
      # that need a program which the runner lacks are skipped.
      - uses: ./
        with:
          run: CI= go test ./...
          timeout: 30m
          artifact-name: capture-${{ matrix.os }}
