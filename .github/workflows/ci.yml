name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 60
    steps:
      - run: apt-get update && apt-get install -y git make
      - uses: actions/checkout@v4
      # The conformance suite is not in this repository, so the script skips it here, with a warning on the run.
      - name: Run every check but the conformance suite
        run: .ci/run
