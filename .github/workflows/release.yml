name: release
on:
  push:
    tags: ["*/v*"]
permissions:
  contents: read
concurrency: release-${{ github.ref_name }}
defaults:
  run:
    shell: bash
# Each job is safe to run again. The tests run in a job of their own, which may neither write nor publish.
jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 75
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/setup
      - run: go run ./tools release "$GITHUB_REF_NAME" --out dist
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          overwrite: true
          path: |
            dist/*.tgz
            dist/SHA256SUMS
            dist/npm/*.tgz

  github:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: dist
          path: dist
      # The release stays a draft until it has all its files, so a second run can tell whether the first has finished.
      - name: Attach the archives to a release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          tag=$GITHUB_REF_NAME
          if ! draft=$(gh release view "$tag" --json isDraft --jq .isDraft); then
            gh release create "$tag" --verify-tag --generate-notes --draft
          elif [ "$draft" = false ]; then
            echo "Skipped the release $tag, which is published already." | tee -a "$GITHUB_STEP_SUMMARY"
            exit
          fi
          gh release upload "$tag" --clobber dist/*.tgz dist/SHA256SUMS
          gh release edit "$tag" --draft=false

  npm:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
      id-token: write # For provenance, and for trusted publishing.
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/setup
      - uses: actions/download-artifact@v5
        with:
          name: dist
          path: dist
      # Until the owner sets NPM_REGISTRY, this only says that it has skipped publishing. See docs/contributing.md.
      - run: go run ./tools publish "$GITHUB_REF_NAME" --from dist | tee -a "$GITHUB_STEP_SUMMARY"
        env:
          NPM_REGISTRY: ${{ vars.NPM_REGISTRY }}
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
