name: upload-artifact stand-in
description: Keeps a folder in a local store. As on GitHub, file modes are lost.
inputs:
  name: {description: The artifact., required: true}
  path: {description: A folder., required: true}
  overwrite: {description: Whether a name may be used again., default: "false"}
  include-hidden-files: {description: Whether names that start with a dot are kept., default: "false"}
  if-no-files-found: {description: Ignored; it is always an error., default: ""}
runs:
  using: composite
  steps:
    - shell: bash
      env: {KEPT: "${{ inputs.name }}", FOLDER: "${{ inputs.path }}", AGAIN: "${{ inputs.overwrite }}", HIDDEN: "${{ inputs.include-hidden-files }}"}
      run: |
        if [ "$HIDDEN" = true ]; then shopt -s dotglob; fi
        if [ "$AGAIN" = true ]; then rm -rf "${STANDIN_STORE:?}/$KEPT"; fi
        mkdir "$STANDIN_STORE/$KEPT"
        if [[ -z "$STANDIN_LOSE" || "$KEPT" != *"$STANDIN_LOSE"* ]]; then cp -R --no-preserve=mode "$FOLDER"/* "$STANDIN_STORE/$KEPT"; fi
