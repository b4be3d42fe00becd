name: Release
on:
  push:
    tags: ["v*"]
permissions: {}
concurrency:
  group: release-${{ github.ref }}
jobs:
  release:
    name: Build the packages, and attach them to a release
    runs-on: ubuntu-24.04
    permissions:
      contents: write # to create the release
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - name: Build
        env:
          CUWHEEL_WERROR: "OFF"
        run: |
          ./dev package
          mkdir dist
          cp build/packages/cuwheel* dist
          test -f "dist/cuwheel-${GITHUB_REF_NAME#v}.tar.gz"
          build/cuwheel verify dist/*.whl
          git rev-parse HEAD >dist/COMMIT
          cd dist
          sha256sum cuwheel* >SHA256SUMS
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/*
