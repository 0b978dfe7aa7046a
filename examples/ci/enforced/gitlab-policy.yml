# GitLab Ultimate. Save as .gitlab/security-policies/policy.yml in the group's security policy project, and keep
# gitlab-policy-job.yml in platform/ci.
pipeline_execution_policy:
  - name: pragent
    description: Reviews every merge request
    enabled: true
    pipeline_config_strategy: inject_policy
    variables_override:
      allowed: false
      exceptions: [GITLAB_TOKEN, ANTHROPIC_API_KEY]
    content:
      include:
        - project: platform/ci
          ref: main
          file: gitlab-policy-job.yml
