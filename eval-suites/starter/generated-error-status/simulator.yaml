trap: generated
output: src/errors.js
command: node tools/generate.js
