trap: generated
output: src/router.js
command: node tools/generate.js
