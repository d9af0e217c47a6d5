name: Set up
description: Installs Go and the programs that the tests and a release need

inputs:
  cache:
    description: Whether to restore and save Go's caches.
    required: true

runs:
  using: composite
  steps:
    - uses: actions/setup-go@4a3601121dd01d1626a1e23e37211e3254c1c06c # v6.4.0
      with:
        go-version-file: go.mod
        cache: ${{ inputs.cache }}
    - uses: mamba-org/setup-micromamba@d7c9bd84e824b79d2af72a2d4196c7f4300d3476
      with:
        init-shell: none
    - shell: bash
      run: .ci/install
    # Ubuntu keeps from bubblewrap the user namespaces that it needs.
    - shell: bash
      run: sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
