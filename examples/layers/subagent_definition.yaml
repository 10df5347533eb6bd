description: Add a reviewer
payload:
  kind: subagent_definition
  name: reviewer
  description: Reviews the uncommitted change for mistakes.
  prompt: Read `git diff`, and report each mistake with its path and line.
  tools: [read, grep, bash]
  maxTurns: 6
