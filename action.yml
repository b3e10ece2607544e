name: heaplapse
description: Record an Android app's memory while its tests run, and fail if it leaks or is over budget
branding:
  icon: trending-up
  color: orange

inputs:
  package:
    description: The app's package, such as com.example.app
    required: true
  command:
    description: The program that installs and uses the app, with its arguments. No shell reads it
    required: true
  budgets:
    description: Options of `heaplapse check`
    default: --no-leaks
  options:
    description: More options of `heaplapse record`, such as --mapping
    default: ""
  api-level:
    description: The Android version of the emulator to start, or `none` for a device that is attached already
    default: "34"
  name:
    description: Names the artifact and the baseline. Give each use in one workflow its own
    default: memory

outputs:
  exit-code:
    description: 0 within budget, 1 over budget, 5 inconclusive, 6 the command failed; any other is an error
    value: ${{ steps.judge.outputs.exit-code }}
  report:
    description: The path of the HTML report
    value: ${{ steps.prepare.outputs.results }}/run.html
  junit:
    description: The path of the JUnit XML file
    value: ${{ steps.prepare.outputs.results }}/budgets.xml

# Inputs reach the scripts through the environment alone, so none is ever read as code.
runs:
  using: composite
  steps:
    - id: release
      name: Download heaplapse
      shell: bash
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
      run: '"$GITHUB_ACTION_PATH/action/download.sh"'
    - id: built
      if: steps.release.outputs.build-key
      uses: actions/cache/restore@v4
      with:
        path: ${{ steps.release.outputs.prefix }}
        key: ${{ steps.release.outputs.build-key }}
    - if: steps.release.outputs.build-key && steps.built.outputs.cache-hit != 'true'
      name: Build heaplapse
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/build.sh"'
    - if: steps.release.outputs.build-key && steps.built.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ steps.release.outputs.prefix }}
        key: ${{ steps.release.outputs.build-key }}

    - id: prepare
      name: Read the inputs
      shell: bash
      env:
        INPUT_PACKAGE: ${{ inputs.package }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_BUDGETS: ${{ inputs.budgets }}
        INPUT_OPTIONS: ${{ inputs.options }}
        INPUT_API_LEVEL: ${{ inputs.api-level }}
        INPUT_NAME: ${{ inputs.name }}
      run: '"$GITHUB_ACTION_PATH/action/prepare.sh"'
    - name: Fetch the baseline and the history
      uses: actions/cache/restore@v4
      with:
        path: ${{ steps.prepare.outputs.kept }}
        key: ${{ steps.prepare.outputs.kept-key }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ steps.prepare.outputs.kept-key }}-

    - if: inputs.api-level != 'none'
      name: Let the emulator use KVM
      shell: bash
      run: '[ -w /dev/kvm ] || sudo chmod 666 /dev/kvm'
    - if: inputs.api-level != 'none'
      name: Record on an emulator
      uses: reactivecircus/android-emulator-runner@v2
      env:
        RECORD: ${{ steps.prepare.outputs.record }}
      with:
        api-level: ${{ inputs.api-level }}
        arch: x86_64
        script: '"$RECORD"'
    - if: inputs.api-level == 'none'
      name: Record
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/record.sh"'

    - id: judge
      if: "!cancelled() && steps.prepare.outcome == 'success'"
      name: Judge the recording
      shell: bash
      env:
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
      run: '"$GITHUB_ACTION_PATH/action/judge.sh"'
    - if: "!cancelled() && steps.judge.outputs.exit-code != ''"
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.name }}
        overwrite: true
        path: |
          ${{ steps.prepare.outputs.results }}/run.html
          ${{ steps.prepare.outputs.results }}/run.pftrace
          ${{ steps.prepare.outputs.results }}/budgets.xml
    - if: "!cancelled() && steps.judge.outputs.keep == 'true'"
      name: Keep the baseline and the history
      uses: actions/cache/save@v4
      with:
        path: ${{ steps.prepare.outputs.kept }}
        key: ${{ steps.prepare.outputs.kept-key }}-${{ github.run_id }}-${{ github.run_attempt }}
