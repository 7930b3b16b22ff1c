name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: pyproject.toml
      - run: .ci/run

  # The wheel, beside the oldest and the newest dependencies that the metadata allows.
  versions:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { python: "3.11", resolution: lowest-direct }
          - { python: "3.13", resolution: highest }
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: pip install uv
      - run: >-
          uv pip install --system --resolution ${{ matrix.resolution }} --requirements pyproject.toml
          --extra cli --extra dask --extra plot --extra spark --extra test
      - run: pip install --no-deps .
      - run: rm -r fastnb # so that only the installed package can be imported
      - run: pytest --ignore tests/test_structure.py
