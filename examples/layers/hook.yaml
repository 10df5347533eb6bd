description: Keep the agent's hands off generated files
payload:
  kind: hook
  name: generated-files
  event: before_tool
  tools: [write, edit]
  command: |
    if grep -qs '@generated' -- "$PAWL_PATH"; then
      echo "$PAWL_PATH is generated. Change its source instead."
      exit 1
    fi
