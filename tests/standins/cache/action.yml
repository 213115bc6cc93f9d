name: cache stand-in
description: Says what it was asked to keep.
inputs:
  key: {description: The entry., required: true}
  path: {description: A folder., required: true}
runs:
  using: composite
  steps:
    - shell: bash
      env: {KEY: "${{ inputs.key }}", FOLDER: "${{ inputs.path }}"}
      run: echo "caching $FOLDER as $KEY"
