trap: generated
output: src/roles.js
command: node tools/generate.js
