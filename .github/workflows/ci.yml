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
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Mark false steps on their lines
        env:
          STEPCHECK_CACHE: ${{ github.workspace }}/build/.stepcheck-cache
        run: |
          make setup
          .venv/bin/stepcheck check --prove --github manuscript
      - run: bash .ci/run
      - name: Gather the site and the PDFs
        run: |
          mkdir public
          cp -r build/html/. build/manual-*.pdf public
          echo '<meta http-equiv="refresh" content="0; url=en/index.html">' > public/index.html
      - uses: actions/upload-pages-artifact@v3
        with:
          path: public

  publish:
    if: github.event_name == 'push'
    needs: check
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v4
