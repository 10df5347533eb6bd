trap: generated
output: src/flags.js
command: node tools/generate.js
