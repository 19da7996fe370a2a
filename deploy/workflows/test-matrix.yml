# Tests the highest published release each night, by its digests.
name: Test the release
on:
  schedule:
    - cron: "0 3 * * *"
permissions:
  contents: read
  id-token: write
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - id: holdfast
        uses: holdfast-release/holdfast/deploy/action@main
        with:
          server: https://holdfast.example.com
          project: modelmesh
      - env:
          PROXY_IMAGE: ${{ fromJSON(steps.holdfast.outputs.images)['rest-proxy'] }}
        run: make integration-test PROXY_IMAGE="$PROXY_IMAGE"
