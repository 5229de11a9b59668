name: flink-lab
description: Runs a folder of Flink SQL on real Flink, and checks every row against an independent oracle.
inputs:
  lab:
    description: The lab's folder.
    default: .
  flink-version:
    description: 1.20.5, 2.2.1 or 2.3.0.
    default: 2.3.0
  junit:
    description: Where to write JUnit XML.
    default: flink-lab.xml
  html:
    description: Where to write the page.
    default: flink-lab.html
runs:
  using: composite
  steps:
    - uses: actions/setup-java@v4
      with:
        distribution: temurin
        java-version: "17"
    - id: source
      shell: bash
      run: echo "hash=$(cd "$GITHUB_ACTION_PATH" && find Cargo.lock labs src ./*/src ./*/driver -type f -exec shasum {} + | sort | shasum | cut -c1-16)" >>"$GITHUB_OUTPUT"
    - id: cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/flink-lab
        key: flink-lab-${{ runner.os }}-${{ runner.arch }}-${{ inputs.flink-version }}-${{ steps.source.outputs.hash }}
    # The cache is filled and saved before the lab runs, so that a lab which fails keeps it too.
    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      env:
        FLINK_LAB_CACHE: ${{ runner.temp }}/flink-lab
        VERSION: ${{ inputs.flink-version }}
      run: |
        [[ -x $FLINK_LAB_CACHE/bin/flink-lab ]] || cargo install --locked --path "$GITHUB_ACTION_PATH" --root "$FLINK_LAB_CACHE"
        "$FLINK_LAB_CACHE/bin/flink-lab" up --engine embedded --flink-version "$VERSION"
        "$FLINK_LAB_CACHE/bin/flink-lab" down --engine embedded
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/flink-lab
        key: ${{ steps.cache.outputs.cache-primary-key }}
    - shell: bash
      env:
        FLINK_LAB_CACHE: ${{ runner.temp }}/flink-lab
        LAB: ${{ inputs.lab }}
        VERSION: ${{ inputs.flink-version }}
        JUNIT: ${{ inputs.junit }}
        HTML: ${{ inputs.html }}
      run: |
        "$FLINK_LAB_CACHE/bin/flink-lab" run-all --flink-version "$VERSION" --junit "$JUNIT" --html "$HTML" -- "$LAB"
