name: presync
description: Says, in the pull request, what a GitOps change will do after the merge.
branding: {icon: git-pull-request, color: green}

inputs:
  token:
    description: The token to comment with. It needs `pull-requests:write`, and `contents:read` here and in any companion.
    default: ${{ github.token }}
  schemas:
    description: Files or folders of CRDs that the repository does not hold, one on each line.
    default: ""
  credentials:
    description: The text of Docker's config.json, Helm's repositories.yaml, or a list of logins and SSH keys.
    default: ""
  credential-files:
    description: Such files on the runner, one on each line.
    default: ""
  ca:
    description: Certificates in PEM form, to trust besides the runner's own.
    default: ""
  allow-remote:
    description: URL prefixes to fetch from, one on each line. `https://` is any public host, which is the default.
    default: ""
  mirrors:
    description: "`FROM=TO`, one on each line, to fetch what starts like one address from another."
    default: ""
  release-url:
    description: Where the files of this version's release are, if not with the action.
    default: ""
  build-only:
    description: Review nothing. On the default branch, this caches presync for every pull request.
    default: "false"

runs:
  using: composite
  steps:
    - id: sources
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action" key'
    - id: cache
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/presync
        key: presync-${{ runner.os }}-${{ runner.arch }}-${{ steps.sources.outputs.key }}
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action" install'
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        RELEASE_URL: ${{ inputs.release-url }}
        CA: ${{ inputs.ca }}
    # Saved now, since a finding that blocks would keep the job from saving it at its end.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/presync
        key: presync-${{ runner.os }}-${{ runner.arch }}-${{ steps.sources.outputs.key }}
    # Renders hold private charts. What any other event saves, the workflow of a fork can read.
    - id: renders
      if: inputs.build-only != 'true' && github.event_name == 'pull_request'
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/presync-cache
        key: presync-renders-${{ github.job }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: presync-renders-${{ github.job }}-
    - if: inputs.build-only != 'true'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action" review'
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        SCHEMAS: ${{ inputs.schemas }}
        CREDENTIALS: ${{ inputs.credentials }}
        CREDENTIAL_FILES: ${{ inputs.credential-files }}
        CA: ${{ inputs.ca }}
        ALLOW_REMOTE: ${{ inputs.allow-remote }}
        MIRRORS: ${{ inputs.mirrors }}
    - if: ${{ !cancelled() && steps.renders.outcome == 'success' }}
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/presync-cache
        key: presync-renders-${{ github.job }}-${{ github.run_id }}-${{ github.run_attempt }}
