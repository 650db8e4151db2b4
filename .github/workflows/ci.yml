name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    container:
      # The tests use Debian's Chromium, Weston and MangoHud.
      image: debian:12
      # They trace the kernel, which needs its rights and its own process ids.
      options: --privileged --pid=host --shm-size=1g
    steps:
      - run: apt-get update -qq && apt-get install -y -qq --no-install-recommends ca-certificates git python3
      - uses: actions/checkout@v5
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: python3 dev.py test

  windows-tests:
    runs-on: windows-2025
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      # Not into a venv, whose python.exe is a launcher with a process id of its own.
      - run: python -m pip install --requirement requirements/dev.txt --editable .
      # One test at a time, in a process that is replaced if a test hangs. The runner has no Vulkan driver.
      - run: python -m pytest --numprocesses=1 -m "not install and not vulkan" --durations=10

  zip:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: python3 dev.py package
      - uses: actions/upload-artifact@v4
        with:
          name: framepath-windows-x64
          path: dist/*.zip
          compression-level: 0
          if-no-files-found: error

  windows-zip:
    needs: zip
    runs-on: windows-2025
    timeout-minutes: 30
    defaults:
      run:
        shell: cmd
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: framepath-windows-x64
      - name: Extract the zip
        id: extract
        shell: pwsh
        run: |
          Expand-Archive (Get-Item framepath-*.zip).FullName extracted
          Move-Item (Get-Item extracted/framepath-*).FullName program
          New-Item -ItemType Directory results
      - run: call program\framepath.cmd doctor
      # Each of these tells something even if the one before it failed.
      - name: The self-test, with the real kernel's trace
        if: ${{ !cancelled() && steps.extract.outcome == 'success' }}
        run: call program\framepath.cmd selftest --trace -o results\selftest.json
      - name: A run with the real PresentMon
        if: ${{ !cancelled() && steps.extract.outcome == 'success' }}
        run: call program\framepath.cmd run --preset quick --require gpu --require screen -o results\presentmon.framepath
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: selftest
          path: results
