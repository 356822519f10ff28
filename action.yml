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

runs:
  using: composite
  steps:
    - id: sources
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action" key'
    - uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/presync
        key: presync-${{ runner.os }}-${{ runner.arch }}-${{ steps.sources.outputs.key }}
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action" install'
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action" review'
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        SCHEMAS: ${{ inputs.schemas }}
