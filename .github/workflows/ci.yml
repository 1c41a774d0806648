name: Check and publish

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Mark false steps on their lines
        run: |
          make setup
          .venv/bin/stepcheck check --prove --github manuscript
      - run: bash .ci/run
      - name: Gather the site and the PDFs
        run: |
          mkdir public
          cp -r build/html/. build/manual-*.pdf public
          echo '<meta http-equiv="refresh" content="0; url=en/index.html">' > public/index.html
      - uses: actions/upload-pages-artifact@v5
        with:
          path: public

  versions:
    name: ${{ matrix.resolution }} versions, Python ${{ matrix.python }}
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        include:
          - { resolution: lowest-direct, python: "3.11" }
          - { resolution: highest, python: "3.x" }
    env:
      OPENBLAS_NUM_THREADS: "1"
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install uv
      # The extras have no lower bounds, so they come second, and change nothing that is installed.
      - run: uv pip install --system --resolution ${{ matrix.resolution }} --editable .
      - run: uv pip install --system --editable ".[test,ja]"
      - run: pytest --stepcheck-prove --numprocesses auto --dist loadfile

  systems:
    runs-on: ${{ matrix.system }}
    strategy:
      fail-fast: false
      matrix:
        system: [macos-latest, windows-latest]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: python -m pip install .
      - run: stepcheck check --prove --github manuscript

  publish:
    if: github.event_name == 'push'
    needs: check
    runs-on: ubuntu-latest
    concurrency:
      group: pages
      cancel-in-progress: false
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v5
