name: download-artifact stand-in
description: Copies artifacts of the local store into a folder. As on GitHub, only a missing name is an error.
inputs:
  name: {description: One artifact., default: ""}
  pattern: {description: A glob., default: ""}
  path: {description: Where to put them., required: true}
  merge-multiple: {description: Whether several go into one folder., default: "false"}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        ONE: ${{ inputs.name }}
        MANY: ${{ inputs.pattern }}
        FOLDER: ${{ inputs.path }}
        MERGE: ${{ inputs.merge-multiple }}
      run: |
        mkdir -p "$FOLDER"
        if [ -n "$ONE" ]; then cp -R "$STANDIN_STORE/$ONE/." "$FOLDER"; exit; fi
        mapfile -t found < <(find "$STANDIN_STORE" -mindepth 1 -maxdepth 1 -name "$MANY")
        for artifact in "${found[@]}"; do
          if [[ "$MERGE" = true || ${#found[@]} = 1 ]]; then cp -R "$artifact/." "$FOLDER"; else cp -R "$artifact" "$FOLDER"; fi
        done
