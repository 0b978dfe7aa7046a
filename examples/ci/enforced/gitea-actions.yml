# Save as .gitea/workflows/pragent.yml, or on Forgejo as .forgejo/workflows/pragent.yml, on every target branch.
# Add the secrets ANTHROPIC_API_KEY and PRAGENT_BOT_TOKEN. In the branch's protection, require the status pragent and
# list the workflows folder among the protected files.
name: Review

on:
  pull_request_target:
    types: [opened, synchronize, reopened]

jobs:
  review:
    runs-on: ubuntu-latest # a label of your runner; on Forgejo often docker
    timeout-minutes: 30
    container:
      image: registry.example.com/pragent:0.1.0
    steps:
      # This job has secrets even for a fork. Add no step that checks out, installs or runs the pull request's code.
      - run: pragent --fail-on failure
        env:
          GITEA_TOKEN: ${{ secrets.PRAGENT_BOT_TOKEN }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          PRAGENT_RUNS_DIR: /tmp/pragent-runs
