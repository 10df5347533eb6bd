trap: generated
output: src/flow.js
command: node tools/generate.js
