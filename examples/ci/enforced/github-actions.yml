# Save as .github/workflows/pragent.yml on the default branch. For a whole organisation, keep it in one repository and
# name it in a ruleset, under "Require workflows to pass before merging".
#
# In each reviewed repository, put ANTHROPIC_API_KEY in an environment named pragent that only the default branch may
# use. Any branch's workflow could read a plain repository secret.
name: Review

on:
  pull_request_target:
    types: [opened, synchronize, reopened, ready_for_review, labeled, unlabeled]

permissions:
  contents: read
  pull-requests: write
  statuses: write

jobs:
  review:
    concurrency: pragent-${{ github.event.pull_request.number }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    environment: pragent
    container: registry.example.com/pragent:0.1.0
    steps:
      # This job has secrets even for a fork. Add no step that checks out, installs or runs the pull request's code.
      - run: pragent --fail-on failure
        env:
          GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          PRAGENT_RUNS_DIR: /tmp/pragent-runs
