description: Keep the explorer's answers short
payload:
  kind: subagent_prompt
  subagent: explorer
  prompt: Search before you read, and answer in at most five lines.
