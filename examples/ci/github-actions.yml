# Save as .github/workflows/pragent.yml, and add the secret ANTHROPIC_API_KEY.
name: Review

on:
  pull_request:
    types: [opened, synchronize, reopened, ready_for_review, labeled, unlabeled]
  issue_comment:
    types: [created]

permissions:
  contents: read
  pull-requests: write
  statuses: write

jobs:
  review:
    # A fork's pull request gets no secrets here; enforced/github-actions.yml covers it.
    if: >-
      github.event.pull_request.head.repo.full_name == github.repository ||
      (github.event.issue.pull_request && startsWith(github.event.comment.body, '/pragent ') &&
      contains(fromJSON('["OWNER", "MEMBER", "COLLABORATOR"]'), github.event.comment.author_association))
    concurrency: pragent-${{ github.event.pull_request.number || github.event.issue.number }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    container: registry.example.com/pragent:0.1.0
    steps:
      - run: pragent
        env:
          GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          PRAGENT_RUNS_DIR: /tmp/pragent-runs
      # For explain, replay and stats. It holds code, and whoever can read the repository can download it.
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: pragent-runs-${{ github.run_attempt }}
          path: /tmp/pragent-runs
