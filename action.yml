name: Stipula
description: Check that schemas and MCP tools stay compatible, and show each break with its witness.
branding:
  icon: check-square
  color: blue

inputs:
  against:
    description: >-
      Compare with the merge base with this git revision, such as origin/main.
      By default each contract is compared with its latest release.
    default: ""
  fail-on:
    description: The mildest verdict that fails the job (breaking, undecided, review or never).
    default: undecided
  strict:
    description: Judge open objects as sets (true or false).
    default: "false"
  working-directory:
    description: A folder of the project.
    default: .
  python:
    description: >-
      A Python that already has Stipula, such as .venv/bin/python.
      By default the action installs its own revision, apart from the job's environment.
    default: ""

outputs:
  verdict:
    description: breaking, undecided, review or compatible.
    value: ${{ steps.check.outputs.verdict }}
  bump:
    description: major, minor, patch or none.
    value: ${{ steps.check.outputs.bump }}
  reports:
    description: A folder with report.json, report.md, report.sarif, report.xml and report.html.
    value: ${{ steps.check.outputs.reports }}

runs:
  using: composite
  steps:
    - id: python
      if: inputs.python == ''
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false

    - id: install
      if: inputs.python == ''
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        venv="$RUNNER_TEMP/stipula-venv"
        "$PYTHON" -I -m venv "$venv"
        python="$venv/bin/python"
        [ -e "$python" ] || python="$venv/Scripts/python.exe"
        cd "$GITHUB_ACTION_PATH"
        "$python" -I -m pip install --quiet --constraint constraints.txt .
        echo "python=$python" >> "$GITHUB_OUTPUT"

    - id: check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        STIPULA_PYTHON: ${{ inputs.python || steps.install.outputs.python }}
        STIPULA_AGAINST: ${{ inputs.against }}
        STIPULA_FAIL_ON: ${{ inputs.fail-on }}
        STIPULA_STRICT: ${{ inputs.strict }}
      run: |
        options=("--fail-on=$STIPULA_FAIL_ON")
        if [ -n "$STIPULA_AGAINST" ]; then options+=("--against=$STIPULA_AGAINST"); fi
        if [ "$STIPULA_STRICT" = true ]; then options+=(--strict); fi

        reports="$(mktemp -d "$RUNNER_TEMP/stipula-XXXXXX")"
        status=0
        "$STIPULA_PYTHON" -P -m stipula check --format=json "${options[@]}" \
          > "$reports/report.json" || status=$?
        if [ ! -s "$reports/report.json" ]; then
          echo "## Stipula could not run. The log of this step says why." >> "$GITHUB_STEP_SUMMARY"
          exit 2
        fi

        "$STIPULA_PYTHON" -P -X utf8 "$GITHUB_ACTION_PATH/scripts/action_reports.py" \
          "$reports" "$STIPULA_FAIL_ON"
        cat "$reports/report.md" >> "$GITHUB_STEP_SUMMARY"
        exit "$status"
