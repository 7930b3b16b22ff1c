name: Benchmarks

on:
  pull_request:
    paths: [.github/workflows/benchmarks.yml, benchmarks/**, fastnb/**, setup.py]

permissions:
  contents: read

jobs:
  # One job, because times from two machines can't be compared.
  compare:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    defaults:
      run:
        shell: bash # with pipefail
    env:
      BENCH: benchmarks/test_core.py benchmarks/test_streaming.py benchmarks/test_small.py
      FASTNB_BENCH_SCALE: "0.25"
      FASTNB_BENCH_ROUNDS: "7"
    steps:
      - uses: actions/checkout@v7
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
      - uses: actions/checkout@v7
        with:
          path: head
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: head/pyproject.toml
      - run: make -C base bench
      - run: make -C head bench
      - name: Compare
        working-directory: head
        run: >-
          .venv/bin/python -m benchmarks.compare
          ../base/build/bench/results.json build/bench/results.json
          | tee -a "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: benchmarks
          path: "*/build/bench"
