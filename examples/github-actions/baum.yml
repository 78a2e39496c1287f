# Copy this to .github/workflows/ in a repository that has a pipeline and its baum.lock at the top.
name: baum
on: [push, pull_request]

permissions:
  contents: read

jobs:
  reproduce:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # baum diff reads the lock file of another revision.
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.BAUM_REPOSITORY }} # Your fork or mirror of baum.
          ref: ${{ vars.BAUM_REF }}
          path: .baum-source
      - uses: actions/setup-go@v5
        with:
          go-version-file: .baum-source/go.mod
          cache-dependency-path: .baum-source/go.sum
      - name: Install baum
        run: go install -C .baum-source ./cmd/baum
      - name: Check the pipeline
        run: baum fmt --check && baum validate
      - name: Reproduce the committed results
        run: baum run --locked --junit results.xml --report report.html
      - name: Show how the outputs changed
        if: github.event_name == 'pull_request'
        run: baum diff "origin/$GITHUB_BASE_REF" --markdown >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: results
          path: |
            results.xml
            report.html
