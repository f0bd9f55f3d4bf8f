name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

env:
  KUBEJOIN_CACHE: /var/cache/kubejoin

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    container:
      image: rust:1.95-bookworm
      # The join rig makes namespaces and mounts.
      options: --privileged
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          path: ${{ env.KUBEJOIN_CACHE }}
          key: ${{ hashFiles('Cargo.lock', 'scripts/setup', 'tests/requirements*.txt', 'tests/real/releases.txt', 'tests/real/node/lib/image.sh', 'tests/real/units/**') }}
      - run: git config --global --add safe.directory '*'
      - run: rustup component add clippy rustfmt
      - name: Lint and test, in full for a release
        run: .ci/run ${{ github.ref_type == 'tag' && '--full' || '' }}
      - if: github.ref_type == 'tag'
        run: scripts/package dist
        env:
          KUBEJOIN_REPOSITORY: ${{ github.server_url }}/${{ github.repository }}
      - if: github.ref_type == 'tag'
        uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist

  release:
    if: github.ref_type == 'tag'
    needs: test
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - name: Check that the tag names the version
        run: test -f "dist/kubejoin-${GITHUB_REF_NAME#v}-linux-x86_64"
      - name: Push the Puppet module's branch and tag, in the name of whoever pushed the release's tag
        run: |
          git config user.name "$GITHUB_ACTOR"
          git config user.email "$GITHUB_ACTOR_ID+$GITHUB_ACTOR@users.noreply.github.com"
          scripts/push-puppet-branch dist/kubejoin-*-r10k.tar.gz origin
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes dist/*
        env:
          GH_TOKEN: ${{ github.token }}
