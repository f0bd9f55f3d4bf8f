name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    runs-on: ubuntu-latest
    # The long tests get the most that GitHub allows.
    timeout-minutes: ${{ github.ref_type == 'tag' && 360 || 120 }}
    container:
      image: rust:1.95-bookworm
      # The join rig makes namespaces and mounts. Without an init, a killed orphan would stay as a zombie.
      options: --privileged --init
    env:
      # Not below /var/cache, /var/lib or /opt, which tests mount over.
      KUBEJOIN_CACHE: /srv/kubejoin
      # HOME is another mount. From there each conda package would be copied, and take its room twice.
      RATTLER_CACHE_DIR: /srv/rattler
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Check the tag before the long tests
        if: github.ref_type == 'tag'
        run: scripts/check-tag "$GITHUB_REF_NAME"
      - uses: actions/cache@v6
        with:
          path: ${{ env.KUBEJOIN_CACHE }}
          key: ${{ hashFiles('.github/workflows/ci.yml', 'Cargo.lock', 'scripts/setup', 'scripts/lib/*', 'tests/requirements*.txt', 'tests/real/releases.txt', 'tests/real/node/lib/image.sh', 'tests/real/units/**') }}
      - name: Let root use the runner's checkout, whatever HOME is
        run: git config --system --add safe.directory '*'
      - run: rustup component add clippy rustfmt
      - name: Lint and test, in full for a release
        run: .ci/run ${{ github.ref_type == 'tag' && '--full' || '' }}
      - if: github.ref_type == 'tag'
        run: scripts/package dist
        env:
          KUBEJOIN_REPOSITORY: ${{ github.server_url }}/${{ github.repository }}
      - if: github.ref_type == 'tag'
        uses: actions/upload-artifact@v7
        with:
          name: dist
          path: dist
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: test
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          name: dist
          path: dist
      - name: Push the Puppet module's branch and tag, in the name of whoever pushed the release's tag
        run: |
          git config user.name "$GITHUB_ACTOR"
          git config user.email "$GITHUB_ACTOR_ID+$GITHUB_ACTOR@users.noreply.github.com"
          scripts/push-puppet-branch dist/kubejoin-*-r10k.tar.gz origin
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes dist/*
        env:
          GH_TOKEN: ${{ github.token }}
