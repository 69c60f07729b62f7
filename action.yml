name: Stipula
description: Check that schemas and MCP tools stay compatible, and show each break with its witness.
branding:
  icon: check-square
  color: blue

inputs:
  against:
    description: >-
      Compare with the merge base with this git revision, such as origin/main. By default a pull
      request is compared with its base branch, and anything else with the latest releases.
    default: ""
  fail-on:
    description: The mildest verdict that fails the job (breaking, undecided, review, used or never).
    default: undecided
  strict:
    description: Judge open objects as sets (true or false), whatever the configuration says.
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
    - id: found
      if: inputs.python == ''
      shell: bash
      run: |
        for name in python3 python; do
          if "$name" -I -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null
          then
            echo "python=$name" >> "$GITHUB_OUTPUT"
            break
          fi
        done

    # Only for a job without a usable Python. The job's later steps must not get this one.
    - id: python
      if: inputs.python == '' && steps.found.outputs.python == ''
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false

    - id: install
      if: inputs.python == ''
      shell: bash
      env:
        FOUND_PYTHON: ${{ steps.found.outputs.python }}
        DOWNLOADED_PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        if [ -n "$DOWNLOADED_PYTHON" ]; then
          # In a container, this build lies elsewhere than it was linked for. It finds libpython
          # only by this variable, which `update-environment: false` leaves unset.
          libraries="$(dirname "$DOWNLOADED_PYTHON")/../lib"
          export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$libraries"
          echo "library-path=$LD_LIBRARY_PATH" >> "$GITHUB_OUTPUT"
        fi
        venv="$RUNNER_TEMP/stipula-venv"
        "${FOUND_PYTHON:-$DOWNLOADED_PYTHON}" -I -m venv "$venv"
        # This tells Stipula to import the project's code with the project's Python.
        touch "$venv/stipula-action"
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
        STIPULA_LIBRARY_PATH: ${{ steps.install.outputs.library-path }}
        STIPULA_AGAINST: ${{ inputs.against }}
        STIPULA_FAIL_ON: ${{ inputs.fail-on }}
        STIPULA_STRICT: ${{ inputs.strict }}
      run: |
        if [ -n "${STIPULA_LIBRARY_PATH:-}" ]; then export LD_LIBRARY_PATH="$STIPULA_LIBRARY_PATH"; fi

        # A container job's user need not own the checkout.
        count="${GIT_CONFIG_COUNT:-0}"
        export "GIT_CONFIG_KEY_$count=safe.directory" "GIT_CONFIG_VALUE_$count=$GITHUB_WORKSPACE"
        export GIT_CONFIG_COUNT=$((count + 1))

        # Against the latest release, one raised version would let every later break through.
        if [ -z "$STIPULA_AGAINST" ] && [ -n "${GITHUB_BASE_REF:-}" ]; then
          STIPULA_AGAINST="origin/$GITHUB_BASE_REF"
          if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
            # If this fails, the check says what to fetch.
            git fetch --quiet --no-tags --unshallow origin "$(git rev-parse HEAD)" \
              "+refs/heads/$GITHUB_BASE_REF:refs/remotes/$STIPULA_AGAINST" || true
          fi
        fi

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
