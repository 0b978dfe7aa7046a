# Keep this file in a project that only the platform team can change, here platform/ci. In each reviewed project, set
# Settings > CI/CD > General pipelines > CI/CD configuration file to gitlab-ci.yml@platform/ci, turn on "Pipelines must
# succeed", and let no developer set pipeline variables.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    # A branch pipeline has no review, and must not stand in for the merge request's.
    - if: $CI_COMMIT_REF_PROTECTED == "true"
    - if: $CI_COMMIT_TAG

pragent:
  image: registry.example.com/pragent:0.1.0
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_STRATEGY: none
  script:
    - pragent --fail-on failure

# The project's own jobs run as a child pipeline. A plain include would let the branch alter the job above.
project:
  rules:
    - when: on_success
  trigger:
    strategy: depend
    include:
      - project: $CI_PROJECT_PATH
        ref: $CI_COMMIT_SHA
        file: .gitlab-ci.yml
