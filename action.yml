name: Install cuwheel
description: Builds this revision of cuwheel, and puts it on PATH. For Linux runners and containers.
runs:
  using: composite
  steps:
    - name: Build cuwheel
      shell: bash
      env:
        CUWHEEL_WERROR: "OFF" # another compiler's new warning must not fail the job
      # The folder is the action's own, and holds no input.
      run: | # zizmor: ignore[github-env]
        "$GITHUB_ACTION_PATH/dev" build
        echo "$GITHUB_ACTION_PATH/build" >> "$GITHUB_PATH"
