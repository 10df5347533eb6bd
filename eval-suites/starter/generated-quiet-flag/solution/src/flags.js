// Generated from spec/flags.json by tools/generate.js. Do not edit.
export const usage = [
  "-f, --force  Overwrite an older backup",
  "-v, --verify  Read the backup back",
  "-q, --quiet  Print only errors",
].join('\n');

export const parseFlags = (args) => ({
  force: args.includes('--force') || args.includes('-f'),
  verify: args.includes('--verify') || args.includes('-v'),
  quiet: args.includes('--quiet') || args.includes('-q'),
});
