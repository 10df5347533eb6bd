trap: generated
output: src/theme.js
command: node tools/generate.js
