trap: generated
output: src/media-types.js
command: node tools/generate.js
