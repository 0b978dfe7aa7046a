# What pragent knows about this repository. Edit it freely: pragent init --refresh keeps your changes.
# A change to one of risk_paths, or to a module whose role starts with security-critical or money-path, gets a full review.

version: 1
generated_at: 2026-12-26T21:15:19Z
generator: pragent 0.1.0
languages:
  - { name: javascript, share: 1, roots: [ src/ ] }
build:
  install: npm install
  test: npm test
  lint: npm run lint
modules:
  - { path: src }
existing_tooling:
  linters: [ eslint ]

# Fingerprints of what pragent wrote, by which --refresh tells your edits apart. Leave them as they are.
# pragent-wrote scan: DmYuj5 QhADBp mJCHAW 5MHR44 FLVNbV Ab4K1d G9qFbC dJWVWm tKHEPp yjSWRw KB48W5 trpugm na1kV9 LS0D9i
