# Add to .drone.yml. Allow both secrets for pull requests, and disable or protect builds of forks.
kind: pipeline
type: docker
name: review

trigger:
  event: [pull_request]

clone:
  disable: true

steps:
  - name: review
    image: registry.example.com/pragent:0.1.0
    environment:
      GITEA_TOKEN: # or GITHUB_TOKEN with --platform github, or GITLAB_TOKEN with --platform gitlab
        from_secret: pragent_bot_token
      ANTHROPIC_API_KEY:
        from_secret: anthropic_api_key
      PRAGENT_RUNS_DIR: /tmp/pragent-runs
    commands:
      - pragent --platform gitea
