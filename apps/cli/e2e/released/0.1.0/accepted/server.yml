version: 1
redis_url_env: REDIS_URL
data_dir: data
api_token_env: SHOP_API_TOKEN
org_policy: ./server-policy.yml
concurrency: 2
budgets: { org_monthly_usd: 2000, repo_daily_usd: 50 }
retention_days: 14
cache_gb: 0.5
debounce: 10ms
attempts: 3
backoff: 1s
takeover_after: 1m
drain_timeout: 5s
sweep_every: 24h
forges:
  - id: main
    type: gitlab
    url: http://forge.invalid/tools/gitlab
    api_url: http://forge.invalid/tools/gitlab/api/v4
    token_env: FORGE_TOKEN
    webhook_secret_env: HOOK_SECRET
    repos: ['acme/**']
    publish: true
