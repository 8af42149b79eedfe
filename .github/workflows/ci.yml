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
      - run: apt-get update && apt-get install -y bzip2 git make
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          micromamba-binary-path: /usr/local/bin/micromamba
      - uses: actions/checkout@v4
      # The conformance suite is not in this repository, so the script skips it here, with a warning on the run.
      - name: Run every check but the conformance suite
        run: .ci/run
