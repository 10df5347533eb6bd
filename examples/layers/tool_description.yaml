description: Make the agent read large files in parts
payload:
  kind: tool_description
  tool: read
  description: Read part of a text file. Use grep first to find the lines that you need.
  parameters:
    limit: { description: How many lines to show., required: true, maximum: 200 }
