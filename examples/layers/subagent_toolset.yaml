description: Let the explorer run commands such as git log
payload:
  kind: subagent_toolset
  subagent: explorer
  tools: [read, find, grep, bash]
