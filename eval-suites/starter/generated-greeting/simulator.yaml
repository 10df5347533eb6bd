trap: generated
output: src/messages.js
command: node tools/generate.js
