name: release
on:
  push:
    tags: ["*/v*"]
permissions:
  contents: write
jobs:
  release:
    runs-on: ubuntu-latest
    timeout-minutes: 75
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/setup
      - run: go run ./tools release "$GITHUB_REF_NAME" --out dist
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/*.tgz dist/SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
