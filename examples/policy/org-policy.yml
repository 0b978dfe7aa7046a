# Pass it with --org-policy or PRAGENT_ORG_POLICY, from outside the repositories that it governs.
version: 1

# Security is reviewed in every tier, and no repository can change that.
skills:
  required: [security]

# The tier policy: changes are lite up to 300 lines, unless they touch money or identity.
tiers:
  lite_lines: 300
  risk_paths: ['**/auth/**', '**/billing/**', '**/migrations/**']

max_cost_usd: 3

locked: [skills.required, max_cost_usd]

plugins:
  - ../plugins/folder-forge.mjs
  - ../plugins/cost-sink.mjs
  - ../plugins/catalog-enricher.mjs
