name: Set up
description: Go, micromamba, and what Chromium needs to start. The tools command fetches the rest.
runs:
  using: composite
  steps:
    - uses: actions/setup-go@v6
      with:
        go-version: "1.26"
        cache-dependency-path: "**/go.sum"
    - uses: mamba-org/setup-micromamba@v2
    # Chromium's sandbox needs user namespaces, which Ubuntu 24.04 keeps from programs that have no AppArmor profile.
    - name: Let Chromium start with its sandbox
      if: runner.os == 'Linux'
      shell: bash
      run: |
        if [ -e /proc/sys/kernel/apparmor_restrict_unprivileged_userns ]; then
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
        fi
