# Rendered from templates/action.yml.j2 by scripts/render_action.py. Edit the template.
name: cimatrix
description: Plans a tier of a CUDA test matrix, sets up, verifies or runs one of its rows or builds, or judges the results.

inputs:
  command:
    description: plan, env, verify, run or gate.
    required: true
  tier:
    description: The tier. It may be left out where there is only one.
    default: ""
  row:
    description: The id of a row or a build, for env, verify and run.
    default: ""
  run:
    description: For run, a bash script to run in the current environment, in place of the install and the suites.
    default: ""
  where:
    description: Row filters for plan and gate, separated by spaces, such as "gpu=l4 ctk=12.9".
    default: ""
  without:
    description: Rules to leave out, or all.
    default: ""
  artifacts:
    description: Artifacts to download into $CIMATRIX_ARTIFACTS, one a line. The names take placeholders.
    default: ""
  jobs:
    description: For plan and gate, the results of the jobs that it needs, separated by spaces.
    default: ""
  forks:
    description: For plan and gate, allow starts self-hosted rows for a fork's pull request.
    default: ""
  partial:
    description: For gate, true lets a filtered run pass. Never set it in the job that is the required check.
    default: "false"
  call:
    description: For env, run and gate, the plan's output of that name, where one workflow run has several plans.
    default: ""

  changes:
    description: For run and gate, the plan's output of that name, which says what the change does not need.
    default: ""
outputs:
  matrix:
    description: From plan, the rows as a strategy.matrix.
    value: ${{ steps.perform.outputs.matrix }}
  count:
    description: From plan, the number of rows. GitHub refuses an empty matrix.
    value: ${{ steps.perform.outputs.count }}
  builds:
    description: From plan, the builds that those rows need, as a strategy.matrix.
    value: ${{ steps.perform.outputs.builds }}
  build-count:
    description: From plan, the number of builds.
    value: ${{ steps.perform.outputs.build-count }}
  jobs:
    description: From plan, the jobs of the rendered workflow that have rows.
    value: ${{ steps.perform.outputs.jobs }}
  matrices:
    description: From plan, a strategy.matrix for each job of the rendered workflow, and as build-NAME for each name of builds.
    value: ${{ steps.perform.outputs.matrices }}
  plan:
    description: From plan, jobs and matrices in one object, in a form that no secret masks. Give it to fromJSON twice.
    value: ${{ steps.perform.outputs.plan }}
  call:
    description: From plan, what keeps its artifacts apart from those of other plans in the workflow run.
    value: ${{ steps.perform.outputs.call }}
  changes:
    description: From plan, its decision on what the change needs.
    value: ${{ steps.perform.outputs.changes }}
  verdict:
    description: From gate, passed, partial or failed.
    value: ${{ steps.perform.outputs.verdict }}
  failed-rows:
    description: From gate, the ids of the red rows as JSON.
    value: ${{ steps.perform.outputs.failed-rows }}

runs:
  using: composite
  steps:
    # A Windows machine may have no bash on PATH, or WSL's. Git's goes first.
    - if: runner.os == 'Windows' && !env.CIMATRIX__RUNNER
      shell: cmd # zizmor: ignore[misfeature] the one shell that every Windows has
      run: | # zizmor: ignore[github-env] it adds only Git's own folder
        set "CIMATRIX_GIT="
        for %%g in (git.exe) do set "CIMATRIX_GIT=%%~dp$PATH:g"
        if not defined CIMATRIX_GIT set "CIMATRIX_GIT=%ProgramFiles%\Git\cmd\"
        set "CIMATRIX_BASH="
        for %%i in ("%ProgramFiles%\Git\bin" "%CIMATRIX_GIT%..\..\bin" "%CIMATRIX_GIT%..\bin") do if exist "%%~i\bash.exe" set "CIMATRIX_BASH=%%~fi"
        if defined CIMATRIX_BASH echo %CIMATRIX_BASH%>>"%GITHUB_PATH%"
        if not defined CIMATRIX_BASH echo Git for Windows was not found, so the first bash on PATH is used.

    - id: earlier
      shell: bash
      run: |
        if [ -x "${CIMATRIX__RUNNER:-}" ] && command -v uv; then echo "done=true" >> "$GITHUB_OUTPUT"; fi

    - if: steps.earlier.outputs.done != 'true'
      uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
      with:
        version: "0.12.4"
        enable-cache: false

    # The runner gets an environment of its own, away from the project's settings and the row's pins.
    - id: prepare
      shell: bash
      env:
        CIMATRIX_INPUTS: ${{ toJSON(inputs) }}
        DONE_EARLIER: ${{ steps.earlier.outputs.done }}
      run: |
        python="${CIMATRIX__RUNNER:-}"
        if [ -z "$DONE_EARLIER" ]; then
          home="$RUNNER_TEMP/cimatrix-runner-$$-$RANDOM$RANDOM"
          uv --directory "$RUNNER_TEMP" venv --quiet --no-project --python '>=3.10' "$home"
          env -u UV_CONSTRAINT uv --directory "$RUNNER_TEMP" pip install --quiet --python "$home" packaging==26.4
          python="$home/bin/python"
          [ -e "$python" ] || python="$home/Scripts/python.exe"
        fi
        echo "python=$python" >> "$GITHUB_OUTPUT"
        "$python" -I -B "$GITHUB_ACTION_PATH/cimatrix/runtime" prepare

    - if: steps.prepare.outputs.artifact-0
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        name: ${{ steps.prepare.outputs.artifact-0 }}
        path: ${{ steps.prepare.outputs.folder }}/artifacts

    - if: steps.prepare.outputs.artifact-1
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        name: ${{ steps.prepare.outputs.artifact-1 }}
        path: ${{ steps.prepare.outputs.folder }}/artifacts

    - if: steps.prepare.outputs.artifact-2
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        name: ${{ steps.prepare.outputs.artifact-2 }}
        path: ${{ steps.prepare.outputs.folder }}/artifacts

    - if: steps.prepare.outputs.artifact-3
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        name: ${{ steps.prepare.outputs.artifact-3 }}
        path: ${{ steps.prepare.outputs.folder }}/artifacts

    - if: steps.prepare.outputs.artifact-4
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        name: ${{ steps.prepare.outputs.artifact-4 }}
        path: ${{ steps.prepare.outputs.folder }}/artifacts

    - if: steps.prepare.outputs.artifact-5
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        name: ${{ steps.prepare.outputs.artifact-5 }}
        path: ${{ steps.prepare.outputs.folder }}/artifacts

    - if: steps.prepare.outputs.build-0-path
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      continue-on-error: true # the runner says which build is missing, and leaves a result
      with:
        name: ${{ steps.prepare.outputs.build-0-name }}
        pattern: ${{ steps.prepare.outputs.build-0-pattern }}
        path: ${{ steps.prepare.outputs.build-0-path }}
    - if: steps.prepare.outputs.build-1-path
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      continue-on-error: true # the runner says which build is missing, and leaves a result
      with:
        name: ${{ steps.prepare.outputs.build-1-name }}
        pattern: ${{ steps.prepare.outputs.build-1-pattern }}
        path: ${{ steps.prepare.outputs.build-1-path }}
    - if: steps.prepare.outputs.build-2-path
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      continue-on-error: true # the runner says which build is missing, and leaves a result
      with:
        name: ${{ steps.prepare.outputs.build-2-name }}
        pattern: ${{ steps.prepare.outputs.build-2-pattern }}
        path: ${{ steps.prepare.outputs.build-2-path }}
    - if: steps.prepare.outputs.build-3-path
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      continue-on-error: true # the runner says which build is missing, and leaves a result
      with:
        name: ${{ steps.prepare.outputs.build-3-name }}
        pattern: ${{ steps.prepare.outputs.build-3-pattern }}
        path: ${{ steps.prepare.outputs.build-3-path }}
    - if: steps.prepare.outputs.build-4-path
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      continue-on-error: true # the runner says which build is missing, and leaves a result
      with:
        name: ${{ steps.prepare.outputs.build-4-name }}
        pattern: ${{ steps.prepare.outputs.build-4-pattern }}
        path: ${{ steps.prepare.outputs.build-4-path }}
    - if: steps.prepare.outputs.build-5-path
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      continue-on-error: true # the runner says which build is missing, and leaves a result
      with:
        name: ${{ steps.prepare.outputs.build-5-name }}
        pattern: ${{ steps.prepare.outputs.build-5-pattern }}
        path: ${{ steps.prepare.outputs.build-5-path }}
    - if: steps.prepare.outputs.cache-key
      uses: actions/cache@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        key: ${{ steps.prepare.outputs.cache-key }}
        path: ${{ steps.prepare.outputs.cache-path }}
    - if: inputs.command == 'gate'
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        pattern: ${{ steps.prepare.outputs.results }}-*
        path: ${{ steps.prepare.outputs.folder }}/results

    - id: perform
      shell: bash
      env:
        CIMATRIX_INPUTS: ${{ toJSON(inputs) }}
        CIMATRIX_FOLDER: ${{ steps.prepare.outputs.folder }}
        CIMATRIX_RUNNER_PYTHON: ${{ steps.prepare.outputs.python }}
      run: exec "$CIMATRIX_RUNNER_PYTHON" -I -B "$GITHUB_ACTION_PATH/cimatrix/runtime" perform

    - if: steps.prepare.outputs.built
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ steps.prepare.outputs.built }}
        path: ${{ steps.prepare.outputs.built-path }}
        include-hidden-files: true
        if-no-files-found: error
        overwrite: true
    # Each attempt has a name of its own, since of two with one name GitHub may hand out the older.
    - if: always() && inputs.command == 'run' && steps.prepare.outputs.row
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ steps.prepare.outputs.results }}-${{ steps.prepare.outputs.row }}-${{ github.run_attempt }}
        path: ${{ steps.prepare.outputs.folder }}/results
        if-no-files-found: error
        overwrite: true

    - if: always() && inputs.command == 'run'
      name: Tidy up
      shell: bash
      working-directory: ${{ runner.temp }}
      run: |
        # The runner reads a local action again at the job's end, even if a step has wiped the workspace.
        if [ -e "${CIMATRIX__SPARE:-}" ] && [ ! -e "$CIMATRIX__ACTION/action.yml" ]; then
          mkdir -p "$CIMATRIX__ACTION"
          cp "$CIMATRIX__SPARE" "$CIMATRIX__ACTION"
        fi
        # The runner's own user cannot delete what root leaves in a container.
        if [ "$RUNNER_OS" = Linux ] && [ "$EUID" = 0 ] && [ ! -O "$RUNNER_TEMP" ]; then
          for folder in "$GITHUB_WORKSPACE" "$RUNNER_TEMP" "$RUNNER_TOOL_CACHE/uv"; do
            if [ -d "$folder" ]; then chown -R -h --from=0 --reference="$RUNNER_TEMP" "$folder"; fi
          done
        fi
