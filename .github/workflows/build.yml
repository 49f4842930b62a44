name: build

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    # PowerShell would split Maven's -D arguments at their dots.
    shell: bash

env:
  MAVEN_ARGS: --batch-mode --no-transfer-progress

jobs:
  build:
    name: ${{ matrix.os }}, JDK ${{ matrix.java }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        include:
          - {os: ubuntu-latest, java: 17}
          - {os: ubuntu-latest, java: 25}
          - {os: macos-latest, java: 17}
          - {os: windows-latest, java: 17}
    steps:
      - uses: actions/checkout@v5
        with:
          # The last release is built from its commit.
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: ${{ matrix.java }}

      # The fault tests mount filesystems, which needs root.
      - name: Run the linters and every test
        if: runner.os == 'Linux'
        run: sudo env "PATH=$PATH" "JAVA_HOME=$JAVA_HOME" .ci/run

      # Tests that need Linux skip themselves.
      - name: Run the tests
        if: runner.os == 'macOS'
        run: |
          .ci/build-release
          mvn verify -Dquick --fail-at-end

      # Tests with a Kafka broker are left out, because a broker renames and deletes open files, which Windows refuses.
      - name: Run the demo, the command line and the library as processes
        if: runner.os == 'Windows'
        run: >-
          mvn verify -Dquick -Pwindows
          -Dtest=none -Dsurefire.failIfNoSpecifiedTests=false
          -Dit.test=WindowsIT -Dfailsafe.failIfNoSpecifiedTests=false
      - name: Run the tests of the log and the component
        if: runner.os == 'Windows' && !cancelled()
        run: mvn verify -Dquick --fail-at-end -pl camel-stream-log/component -am
