# Save as .woodpecker/pragent.yml. Allow both secrets for the pull_request event, and require approval for forks.
when:
  - event: pull_request

skip_clone: true

steps:
  - name: review
    image: registry.example.com/pragent:0.1.0
    environment:
      GITEA_TOKEN: # or GITHUB_TOKEN, or GITLAB_TOKEN
        from_secret: pragent_bot_token
      ANTHROPIC_API_KEY:
        from_secret: anthropic_api_key
      PRAGENT_RUNS_DIR: /tmp/pragent-runs
    commands:
      - pragent
