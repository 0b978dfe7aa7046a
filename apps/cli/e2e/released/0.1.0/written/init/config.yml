# Every key is optional. The values below are the defaults; pragent doctor prints those in force.
version: 1

# max_cost_usd: 5 # the most that one review may spend
# max_comments: 10 # suggestions shown; blockers are never capped
# language: en
# comment:
#   inline: blocking # or none, or all
# skills:
#   required: [] # these run on every change, such as [security]
#   disabled: []
