description: Find a symbol's uses and its history in one call
payload:
  kind: composite_tool
  name: trace_symbol
  description: Show where a symbol is used, and the commits that added or removed it.
  parameters:
    symbol: { type: string, description: A function or variable name. }
  steps:
    - { tool: grep, input: { pattern: '{{symbol}}' } }
    - { tool: bash, input: { command: 'git log --format=%s -S {{symbol}}' } }
