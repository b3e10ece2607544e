name: release
on:
  push:
    tags: ["v*.*.*"]
permissions:
  contents: read

jobs:
  package:
    strategy:
      matrix:
        # Ubuntu 22.04 has the oldest glibc that the portable program is for.
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: scripts/package
      - if: runner.os == 'Linux'
        run: scripts/package --portable
      - name: Try each tarball
        run: |
          mkdir unpacked
          tar -xzf build-*/packages/*.tar.gz -C unpacked --strip-components=1
          test "$(unpacked/bin/heaplapse --version)" = "heaplapse ${GITHUB_REF_NAME#v}"
          unpacked/bin/heaplapse report tests/data/app-leak.pftrace -o report.html
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: build-*/packages/*

  publish:
    needs: package
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: built
      - run: scripts/gather-release "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" release built/*/*/packages/*
      - env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --notes-file release/notes.md release/files/*
