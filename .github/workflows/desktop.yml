name: Windows and macOS

on:
  workflow_dispatch:
  pull_request:
  push:
    branches: [main]
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test-and-build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: windows-latest, scripts: .venv/Scripts, built: fsgui, program: fsgui/fsgui.exe }
          - { os: macos-latest, scripts: .venv/bin, built: fsgui.app, program: fsgui.app/Contents/MacOS/fsgui }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
      - name: Test
        run: python packaging/run.py test
      # Without the extras that the tests brought in, and without the HEIC and video decoders, which
      # would put the build under the GPL.
      - name: Build the standalone folder
        run: |
          ${{ matrix.scripts }}/python -m pip uninstall --yes av pillow-heif distributed dask
          ${{ matrix.scripts }}/python -m pip install pyinstaller
          ${{ matrix.scripts }}/pyinstaller --noconfirm packaging/fsgui.spec
      - name: Scan with it
        run: |
          mkdir -p build/sample/grey
          ${{ matrix.scripts }}/python -c "from PIL import Image; Image.linear_gradient('L').save('build/sample/grey/1.png')"
          dist/${{ matrix.program }} scan build/sample --support build/sample --out build/sample.csv
          grep ',grey,' build/sample.csv
      # An artifact's own zip would drop the links and permissions that the macOS bundle needs.
      - name: Pack it
        run: tar -C dist -czf "fsgui-$RUNNER_OS.tar.gz" ${{ matrix.built }}
      - uses: actions/upload-artifact@v4
        with:
          name: fsgui-${{ runner.os }}
          path: fsgui-*.tar.gz
