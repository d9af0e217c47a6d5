name: Cache Andon's build
description: A part of Andon's Action, which is loaded only on the runs that use it

inputs:
  do:
    description: restore or save.
  key:
    description: What the build is of.

runs:
  using: composite
  steps:
    - if: inputs.do == 'restore'
      uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        key: ${{ inputs.key }}
        path: ${{ runner.temp }}/andon-bin
    - if: inputs.do == 'save'
      uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        key: ${{ inputs.key }}
        path: ${{ runner.temp }}/andon-bin
