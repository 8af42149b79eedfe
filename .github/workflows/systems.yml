# Compiles models on Linux, and runs them on the systems that they are for.
name: Systems

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  compile:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 40
    steps:
      - run: apt-get update && apt-get install -y git make gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
      - uses: actions/checkout@v4
      - run: make build && .ci/systems/prepare systems
      - uses: actions/upload-artifact@v4
        with: {name: systems, path: systems}

  desktop:
    needs: compile
    strategy:
      fail-fast: false
      matrix:
        include:
          - {runner: windows-latest, target: x86_64-pc-windows-msvc}
          - {runner: windows-latest, target: x86_64-pc-windows-gnu}
          - {runner: macos-latest, target: aarch64-apple-darwin}
          - {runner: macos-15-intel, target: x86_64-apple-darwin}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 15
    steps:
      - uses: actions/download-artifact@v4
        with: {name: systems}
      - if: endsWith(matrix.target, 'msvc')
        uses: ilammy/msvc-dev-cmd@v1
      - run: bash check ${{ matrix.target }}

  android:
    needs: compile
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/download-artifact@v4
        with: {name: systems}
      - name: Link for AArch64, which no hosted emulator runs
        run: LINK_ONLY=1 bash check aarch64-linux-android
      - name: Let the emulator use KVM
        run: sudo chmod a+rw /dev/kvm
      - name: Run on an emulator with pages of 16 KB
        uses: reactivecircus/android-emulator-runner@v2
        with:
          api-level: 35
          target: google_apis_ps16k
          arch: x86_64
          script: bash check x86_64-linux-android
