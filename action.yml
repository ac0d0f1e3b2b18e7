name: Reconverge
description: Finds the bugs that leave a Kubernetes controller stuck, and uploads the report.

inputs:
  args:
    description: What follows `reconverge`, by default `explore`. Quotes group words, and nothing is expanded.
    default: ""
  working-directory:
    description: The project's folder.
    default: .
  kubernetes-version:
    description: The API server's version, as 1.33 or 1.33.4.
    default: ""
  shard:
    description: I/N, to make one part of the runs. Findings then leave the verdict to a job with `merge`.
    default: ""
  merge:
    description: Set to true to merge the shards' reports and give their verdict. `args` is then flags of `report merge`.
    default: "false"
  artifact:
    description: The name of the uploaded report. Each use in a workflow needs its own, except that shards and their merge share one.
    default: reconverge

outputs:
  status:
    description: The exit status of reconverge.
    value: ${{ steps.run.outputs.status }}
  report:
    description: The folder that has the report.
    value: ${{ steps.prepare.outputs.report }}

runs:
  using: composite
  steps:
    - id: prepare
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ARTIFACT: ${{ inputs.artifact }}
        SHARD: ${{ inputs.shard }}
      run: '"$GITHUB_ACTION_PATH/hack/action" prepare'

    - id: cache
      uses: actions/cache/restore@v6
      with:
        path: ${{ steps.prepare.outputs.cache }}
        key: reconverge-${{ runner.os }}-${{ runner.arch }}-${{ steps.prepare.outputs.source }}-${{ inputs.kubernetes-version }}-${{ hashFiles('**/reconverge.yaml') }}
        restore-keys: |
          reconverge-${{ runner.os }}-${{ runner.arch }}-${{ steps.prepare.outputs.source }}-
          reconverge-${{ runner.os }}-${{ runner.arch }}-

    - shell: bash
      run: '"$GITHUB_ACTION_PATH/hack/action" install'

    # Ubuntu refuses the user namespaces that the sandbox is made of. A self-hosted machine is left as its owner set it up.
    - if: runner.os == 'Linux' && runner.environment == 'github-hosted'
      shell: bash
      run: sudo sysctl --ignore --write kernel.apparmor_restrict_unprivileged_userns=0 || true

    - if: inputs.merge == 'true'
      uses: actions/download-artifact@v8
      with:
        pattern: ${{ inputs.artifact }}-shard-*
        path: ${{ steps.prepare.outputs.report }}-shards

    - id: run
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ARGS: ${{ inputs.args }}
        KUBERNETES_VERSION: ${{ inputs.kubernetes-version }}
        MERGE: ${{ inputs.merge }}
        REPORT: ${{ steps.prepare.outputs.report }}
        SHARD: ${{ inputs.shard }}
      run: '"$GITHUB_ACTION_PATH/hack/action" run'

    # A merge starts no server, so it has none to save.
    - if: ${{ !cancelled() && steps.run.outputs.status != '' && steps.cache.outputs.cache-hit != 'true' && inputs.merge != 'true' }}
      uses: actions/cache/save@v6
      with:
        path: ${{ steps.prepare.outputs.cache }}
        key: ${{ steps.cache.outputs.cache-primary-key }}

    - if: ${{ !cancelled() && steps.run.outputs.status != '' }}
      uses: actions/upload-artifact@v7
      with:
        name: ${{ steps.prepare.outputs.artifact }}
        path: ${{ steps.prepare.outputs.report }}
        overwrite: true
