# Copy this file and prompts/ into .pragent/analyzers/.
id: migrations
description: Whether a schema change is safe while the old version still runs
tiers: [lite, full, oversized]
languages: [sql]
paths: ['**/migrations/**']
model: { effort: high }
tools: [read_file, grep, glob]
tool_budget: 12
prompt: ./prompts/migrations.md
