version: 1
skills: { required: [shop], disabled: [code-review], packages: [] }
models: { triage: small-model, lite: shop-model, full: large-model, oversized: long-model }
prices:
  shop-model: { input: 4, output: 20, cache_read: 0.4, cache_write: 5 }
tiers:
  trivial_lines: 0
  lite_lines: 120
  oversized_lines: 1500
  oversized_files: 40
  risk_paths: ['payments/**']
  force: auto
min_confidence: 0.6
max_comments: 7
max_cost_usd: 4
max_pr_cost_usd: 20
cache_ttl: 1h
review_deleted: no
sensitive_paths: ['*.env', '*.env.*', '*.pem', '*.key', '*.tfvars', '*.p12']
status: true
on_incomplete: pass
waivers: { users: [maintainer], allow_author: false }
language: en-GB
comment: { id: shop, layout: ['findings:open', summary, dismissed, files, checks], short: false, inline: all }
