# The keys and values that cannot stand beside those of server.yml.
redis_url: redis://redis.invalid
api_token_env: SHOP_API_TOKEN
debounce: off
sweep_every: off
forges:
  - id: main
    type: github
    url: http://forge.invalid
    app: { id: 7, private_key_env: APP_KEY }
    webhook_secret_env: HOOK_SECRET
    repos: acme/shop
    publish: no
  - { id: old, type: gitea, url: 'http://forge.invalid', token_env: FORGE_TOKEN, webhook_secret_env: HOOK_SECRET, repos: ['**'] }
