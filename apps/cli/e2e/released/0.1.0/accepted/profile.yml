version: 1
generated_at: 2026-01-01T00:00:00Z
generator: pragent 0.1.0
languages:
  - { name: javascript, share: 0.9, roots: [src/] }
build: { install: npm ci, test: npm test, lint: npm run lint, typecheck: npx tsc }
modules:
  - { path: src, role: Prices and totals, owners: ['@acme/shop'] }
conventions:
  money: Amounts are whole cents.
  docs: { decisions: docs/adr/ }
risk_paths: ['billing/**']
existing_tooling: { linters: [eslint], sast: [semgrep], ci: [github-actions] }
