name: presync
description: Says, in the pull request, what a GitOps change will do after the merge.
branding: {icon: git-pull-request, color: green}

inputs:
  token:
    description: The token to comment with. It needs `pull-requests:write` and `contents:read`.
    default: ${{ github.token }}
  schemas:
    description: Files or folders of CRDs that the repository does not hold, one on each line.
    default: ""
  build-only:
    description: Review nothing. On the default branch, this fills the cache for every pull request.
    default: "false"

runs:
  using: composite
  steps:
    - id: sources
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action" key'
    - id: cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/presync
        key: presync-${{ runner.os }}-${{ runner.arch }}-${{ steps.sources.outputs.key }}
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action" install'
    # Saved now, since a finding that blocks would keep the job from saving it at its end.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/presync
        key: presync-${{ runner.os }}-${{ runner.arch }}-${{ steps.sources.outputs.key }}
    - if: inputs.build-only != 'true'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action" review'
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        SCHEMAS: ${{ inputs.schemas }}
