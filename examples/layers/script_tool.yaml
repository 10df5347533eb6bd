description: Size up a file without reading it
payload:
  kind: script_tool
  name: count_lines
  description: Count the lines of a file.
  parameters:
    path: { type: string, description: The file. }
  language: bash
  script: |
    echo "$(wc -l < "$ARG_path") lines"
