# Starts a release by hand, waits for it, and keeps the controller's ConfigMap.
name: Release
on:
  workflow_dispatch:
    inputs:
      version:
        description: The version, such as v0.13.0-rc0
        required: true
permissions:
  id-token: write
jobs:
  release:
    runs-on: ubuntu-latest
    steps:
      - id: holdfast
        uses: holdfast-release/holdfast/deploy/action@main
        with:
          server: https://holdfast.example.com
          project: modelmesh
          version: ${{ inputs.version }}
          release: true
          format: modelmesh
      - env:
          CONFIG_MAP: ${{ steps.holdfast.outputs.rendered }}
          NOTES: ${{ steps.holdfast.outputs.notes }}
        run: |
          printf '%s\n' "$CONFIG_MAP" >model-serving-config.yaml
          printf '%s\n' "$NOTES" >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        with:
          name: model-serving-config
          path: model-serving-config.yaml
