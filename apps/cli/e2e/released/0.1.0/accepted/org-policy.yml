version: 1
skills: { required: [security], disabled: [performance], packages: [] }
models: { triage: org-small, lite: org-model, full: org-large, oversized: org-long }
prices:
  org-model: { input: 2, output: 10, cache_read: 0.2, cache_write: 2.5 }
tiers:
  trivial_lines: 5
  lite_lines: 300
  oversized_lines: 3000
  oversized_files: 80
  risk_paths: ['**/auth/**', 'deploy/**']
  force: lite
min_confidence: 0.7
max_comments: 5
max_cost_usd: 3
max_pr_cost_usd: none
cache_ttl: 1h
review_deleted: false
sensitive_paths: ['*.env', '*.env.*', '*.pem', '*.key', '*.tfvars', 'secrets/**']
status: off
on_incomplete: pass
waivers: { users: [maintainer, security], allow_author: no }
language: de
comment: { id: org, layout: [summary, findings, 'checks:collapsed'], short: true, inline: none }
locked: [skills.required, max_cost_usd, waivers]
plugins: [./sink.mjs]
