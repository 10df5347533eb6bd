trap: build
guide: docs/BUILDING.md
command: node tools/build.js
