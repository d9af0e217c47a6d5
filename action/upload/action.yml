name: Upload Andon's logs
description: A part of Andon's Action, which is loaded only on the runs that use it

inputs:
  name:
    description: The artifact's name.
  path:
    description: The folder of logs.

runs:
  using: composite
  steps:
    - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: ${{ inputs.name }}
        path: ${{ inputs.path }}
