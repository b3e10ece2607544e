# The test on real Android: tests/android is an app with three known leaks.
name: android
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read

jobs:
  emulator:
    strategy:
      fail-fast: false
      matrix:
        api-level: [30, 33, 35]
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 17
      - uses: gradle/actions/setup-gradle@v4
        with:
          gradle-version: "8.9"
      - run: gradle --project-dir tests/android assembleRelease

      - id: leaking
        uses: ./
        continue-on-error: true
        with:
          package: com.example.leaky
          command: tests/android/use.sh true
          options: --dump-interval 5s --sampling 4KiB
          api-level: ${{ matrix.api-level }}
          name: leaking-${{ matrix.api-level }}
      - name: Each leak is found
        env:
          EXIT_CODE: ${{ steps.leaking.outputs.exit-code }}
          JUNIT: ${{ steps.leaking.outputs.junit }}
        run: |
          cat "$JUNIT"
          test "$EXIT_CODE" = 1
          for cause in Leaks.lastScreen Leaks.pages sqlite3; do grep -F "$cause" "$JUNIT"; done

      - name: Without the leaks it passes
        uses: ./
        with:
          package: com.example.leaky
          command: tests/android/use.sh false
          options: --dump-interval 5s --sampling 4KiB
          budgets: --no-leaks --warmup 15s --max java=64MiB
          api-level: ${{ matrix.api-level }}
          name: healthy-${{ matrix.api-level }}
