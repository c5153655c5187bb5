# Builds the files of a release, and runs the unit tests inside each bundle on its own system.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  package:
    runs-on: ubuntu-24.04
    # The Debian whose NSIS release/lock.json pins.
    container: debian:12
    steps:
      - run: apt-get update && apt-get install --yes --no-install-recommends ca-certificates git bzip2
      - uses: actions/checkout@v7
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
          generate-run-shell: false
      # Debian's own Python is too old.
      - run: |
          micromamba create --yes --prefix /opt/python --channel conda-forge "python=$(cat .python-version)"
          echo /opt/python/bin >> "$GITHUB_PATH"
      - run: ./build.sh package
      - uses: actions/upload-artifact@v7
        with:
          name: dist
          path: dist/

  test:
    needs: package
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: windows-x86_64, runner: windows-2022 }
          - { target: macos-arm64, runner: macos-15 }
          - { target: macos-x86_64, runner: macos-15-intel }
          - { target: linux-x86_64, runner: ubuntu-24.04 }
          - { target: linux-aarch64, runner: ubuntu-24.04-arm }
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          name: dist
          path: dist
      # Provides pip, which a bundle does not include.
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - name: Install with the installer
        if: runner.os == 'Windows'
        shell: pwsh
        run: |
          $setup = Start-Process (Get-Item dist/*-setup.exe).FullName /S -Wait -PassThru
          if ($setup.ExitCode) { exit $setup.ExitCode }
          $bundle = (Get-Item $env:LOCALAPPDATA/Programs/SwiftFile/swiftfile-*).FullName
          "BUNDLED_PYTHON=$bundle/python.exe" >> $env:GITHUB_ENV
      - name: Install from the archive
        if: runner.os != 'Windows'
        run: |
          tar -xzf dist/swiftfile-*-${{ matrix.target }}.tar.gz --strip-components=1 -C dist
          dist/install
          echo "BUNDLED_PYTHON=$(echo ~/.local/opt/swiftfile/*/bin/python)" >> "$GITHUB_ENV"
      - name: Run the unit tests
        run: |
          site=$("$BUNDLED_PYTHON" -I -c 'import sysconfig; print(sysconfig.get_path("purelib"), end="")')
          python -m pip install --target "$site" --requirement tests/packages/requirements.txt
          "$BUNDLED_PYTHON" -I -m pytest tests/unit

  draft:
    needs: test
    if: github.ref_type == 'tag'
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: dist
          path: dist
      - run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes dist/*
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
