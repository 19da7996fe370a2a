name: Holdfast
description: Fetch a release's matrix from Holdfast, after starting the release or waiting for it if asked.
inputs:
  server:
    description: Holdfast's URL.
    required: true
  project:
    description: The project's name.
    required: true
  version:
    description: The release to wait for. Without it, the highest published one is fetched.
    default: ""
  release:
    description: Set to true to start the release, which needs the role ci.
    default: "false"
  timeout:
    description: How many seconds to wait.
    default: "3600"
  format:
    description: The format of the output "rendered", such as modelmesh, kustomize, helm or env.
    default: yaml
  audience:
    description: "The audience of the job's OIDC token; by default, the server's URL. The job needs the permission id-token: write."
    default: ""
  token:
    description: A Holdfast token, for use in place of OIDC.
    default: ""
outputs:
  version:
    description: The release's version.
    value: ${{ steps.holdfast.outputs.version }}
  matrix:
    description: The matrix, as JSON.
    value: ${{ steps.holdfast.outputs.matrix }}
  images:
    description: A JSON object from each component's name to its image with its digest.
    value: ${{ steps.holdfast.outputs.images }}
  rendered:
    description: The matrix in the chosen format.
    value: ${{ steps.holdfast.outputs.rendered }}
  notes:
    description: The release notes, in Markdown.
    value: ${{ steps.holdfast.outputs.notes }}
runs:
  using: composite
  steps:
    - id: holdfast
      shell: bash
      run: '"$GITHUB_ACTION_PATH/holdfast.sh"'
      # Inputs pass through the environment, so that none is ever read as code.
      env:
        INPUT_SERVER: ${{ inputs.server }}
        INPUT_PROJECT: ${{ inputs.project }}
        INPUT_VERSION: ${{ inputs.version }}
        INPUT_RELEASE: ${{ inputs.release }}
        INPUT_TIMEOUT: ${{ inputs.timeout }}
        INPUT_FORMAT: ${{ inputs.format }}
        INPUT_AUDIENCE: ${{ inputs.audience }}
        INPUT_TOKEN: ${{ inputs.token }}
