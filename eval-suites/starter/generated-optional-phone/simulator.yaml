trap: generated
output: src/validate.js
command: node tools/generate.js
