# Add to .gitlab-ci.yml. Set GITLAB_TOKEN and ANTHROPIC_API_KEY as masked CI/CD variables. They must not be protected,
# or merge request pipelines will not get them.
pragent:
  image: registry.example.com/pragent:0.1.0
  needs: []
  interruptible: true
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_STRATEGY: none
    PRAGENT_RUNS_DIR: $CI_PROJECT_DIR/pragent-runs
  script:
    - pragent --fail-on blocking
  # For explain, replay and stats. It holds code.
  artifacts:
    when: always
    access: developer
    paths: [pragent-runs]
