name: Install cuwheel
description: Puts this revision of cuwheel on PATH, from its release's wheel or else by building it. For Linux runners and containers.
runs:
  using: composite
  steps:
    - name: Install cuwheel
      shell: bash
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
        CUWHEEL_WERROR: "OFF" # another compiler's new warning must not fail the job
      run: '"$GITHUB_ACTION_PATH/.ci/install"'
